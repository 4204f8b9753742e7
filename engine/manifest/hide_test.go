package manifest_test

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/manifest"
)

func TestAUserIsHiddenWhereItIsTheKey(t *testing.T) {
	for password, shown := range map[string]bool{"": false, ", password: X": false, ", password: sesame": true} {
		redacted := string(manifest.Redact([]byte("connections: {a: {auth: {type: basic, username: sk_live_1" + password + "}}}")))
		if strings.Contains(redacted, "sk_live_1") != shown {
			t.Errorf("got %s", redacted)
		}
	}
}
