package shape

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestIndentationCannotSwellAReplyWithoutBound(t *testing.T) {
	reply := []byte(strings.Repeat("[", 30) + strings.Repeat("1,", 1<<19) + "1" + strings.Repeat("]", 30))
	indented := appendIndented(nil, &cursor{json: reply}, 0)
	var compact bytes.Buffer
	if err := json.Compact(&compact, indented); err != nil || !bytes.Equal(compact.Bytes(), reply) || len(indented) > 6*len(reply) {
		t.Errorf("%d bytes became %d: %v", len(reply), len(indented), err)
	}
}
