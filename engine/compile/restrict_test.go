package compile_test

import (
	"strings"
	"testing"
)

func TestRestrictHoldsAQueryInAPath(t *testing.T) {
	for query, fault := range map[string]string{
		"owner=acme":     "",
		"owner={who}":    "",
		"owner=rival":    "fixes `owner` to a value",
		"Owner=":         "fixes `owner` to a value",
		"owner={a}-{b}":  "builds `owner` from parts",
		"owner=acme-{b}": "builds `owner` from parts",
	} {
		_, err := compileText(wrap(`restrict owner matches "acme"; can get x { path "/x?` + query + `" }`))
		if (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%s: got %v, want %q", query, err, fault)
		}
	}
}
