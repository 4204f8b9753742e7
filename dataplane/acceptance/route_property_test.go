package acceptance

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var awkwardPieces = []string{
	"acme", "acme-", "evil", "a", "1", ".", "..", "/", "\\", "%", "%2e", "%2E", "%2f", "%5c", "%25", "%252e", "%00",
	"?", "#", "&", "=", ";", ":", "@", "+", " ", "*", "{", "}", "{owner}", "\t", "\r\n", "\x00", "\u2028", "é", "／", "．",
}

func awkward(prefixes ...string) *rapid.Generator[any] {
	text := rapid.Custom(func(t *rapid.T) any {
		pieces := rapid.SliceOfN(rapid.SampledFrom(awkwardPieces), 0, 4).Draw(t, "pieces")
		return rapid.SampledFrom(prefixes).Draw(t, "prefix") + strings.Join(pieces, "")
	})
	return rapid.OneOf(text, text, text, text, text, text, rapid.String().AsAny(), rapid.SampledFrom([]any{nil, 1.5, true, []any{"acme"}, map[string]any{}}))
}

// Whatever the arguments, a call is refused, or its request is the granted route
// with the values in their own places, on however an upstream reads a path.
func TestNoArgumentLeavesItsRouteOrRestriction(t *testing.T) {
	r := serve(t, wrap(`
		restrict owner matches "acme" "acme-*"
		restrict team matches "acme-*"
		can get file { path "/repos/{owner}/{name}.{kind}/raw/{rest...}"; query "team" "text" }`), ok)
	reached := 0
	rapid.Check(t, func(t *rapid.T) {
		arguments := map[string]any{
			"owner": awkward("acme-", "acme-", "acme-", "").Draw(t, "owner"),
			"name":  awkward("", "n").Draw(t, "name"),
			"kind":  awkward("", "k").Draw(t, "kind"),
			"rest":  awkward("", "d/f").Draw(t, "rest"),
			"team":  awkward("acme-", "acme-", "acme-", "").Draw(t, "team"),
			"text":  awkward("").Draw(t, "text"),
		}
		encoded, _ := json.Marshal(arguments)
		result, seen := r.call("get_file", string(encoded)), r.take()
		if result.IsError != (len(seen) == 0) {
			t.Fatalf("%s, and the upstream had %v", result.body, seen)
		}
		if result.IsError {
			return
		}
		reached++
		target, err := url.ParseRequestURI(strings.TrimPrefix(seen[0].line, "GET "))
		if err != nil {
			t.Fatal(err)
		}
		segments := strings.Split(target.EscapedPath(), "/")
		owner, _ := url.PathUnescape(segments[3])
		if len(segments) < 7 || segments[1] != "v1" || segments[2] != "repos" || segments[5] != "raw" || owner != arguments["owner"] {
			t.Fatalf("%s left its route", seen[0].line)
		}
		query := target.Query()
		query.Del("text")
		ownerAllowed, _ := path.Match("acme-*", owner)
		teamAllowed, _ := path.Match("acme-*", query.Get("team"))
		if !ownerAllowed && owner != "acme" || !teamAllowed || len(query) != 1 || len(query["team"]) != 1 {
			t.Fatalf("%s is outside its restrictions", seen[0].line)
		}
		for decoded := target.EscapedPath(); err == nil && strings.Contains(decoded, "%"); {
			decoded, err = url.PathUnescape(decoded)
			pieces := strings.Split(strings.ReplaceAll(decoded, `\`, "/"), "/")
			if slices.Contains(pieces, "..") || slices.Contains(pieces, ".") {
				t.Fatalf("%s climbs once it is decoded", seen[0].line)
			}
		}
	})
	if reached < 50 {
		t.Errorf("only %d calls reached the upstream, which shows too little", reached)
	}
}
