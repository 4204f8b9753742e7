package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

func TestRedactAndSelectInAGuardfile(t *testing.T) {
	const staff = `{"staff":[{"name":"Ann","Pay":{"eur":[1,2]},"pin":1}],"pin":2,"cards":[{"n":3},{"n":4}],"a.b":5}`
	for rules, want := range map[string]string{
		`redact "*" { path "*.pay" "pin" }`:                                `{"staff":[{"name":"Ann","Pay":"[REDACTED]","pin":1}],"pin":"[REDACTED]","cards":[{"n":3},{"n":4}],"a.b":5}`,
		`redact "get_x" { path "staff" "cards[1].n"; path "[\"a.b\"]" }`:   `{"staff":"[REDACTED]","pin":2,"cards":[{"n":3},{"n":"[REDACTED]"}],"a.b":"[REDACTED]"}`,
		`select "get_x" { path "staff[].{name}" "cards.length" }`:          `{"staff":[{"name":"Ann"}],"cards_length":2}`,
		`select "get_x" { path "staff.0" }; redact "*" { path "*.*.*.*" }`: `{"name":"[REDACTED]","Pay":"[REDACTED]","pin":"[REDACTED]"}`,
		`select "get_x" { path "cards[].n" }; limit "get_x" max-items=1`:   `[3]`,
	} {
		equal(t, serve(t, rules+"; "+getX, answering(staff)).succeeds("get_x", `{}`).part("result"), want)
	}
	o := serve(t, `redact "*" { path "*.pay" }; `+getX, answering(`{"pay":[1,2,3],"tags":[1]}`)).succeeds("get_x", `{}`)
	holds(t, o.part("coverage"), `"items":{"tags":1}`)
	equal(t, serve(t, `redact "*" { path "*.pay" }; `+getX, replying("text/plain", "[INFO] pay: 1")).succeeds("get_x", `{}`).part("result"), `"[INFO] pay: 1"`)
}

// hidden marks every value that must not get out.
const hidden, hiddenInBase64 = "7777777", "Nzc3"

var visibleKeys = []string{"a", "b", "rows"}

// staffRecord draws JSON in which each `pay`, in any spelling and at any depth, holds the mark.
func staffRecord(t *rapid.T, depth int) string {
	space := rapid.SampledFrom([]string{"", "", " ", "\n"}).Draw(t, "space")
	var parts []string
	switch kind := rapid.IntRange(min(depth, 1)-1, 3).Draw(t, "kind"); {
	case depth > 3 || kind == 3 && depth > 0:
		return rapid.SampledFrom([]string{`1`, `null`, `"x\\"`, `"}],\"pay\":"`, `"a longer text with \"quotes\" and a backslash \\"`}).Draw(t, "scalar")
	case kind == 2:
		for range rapid.IntRange(0, 3).Draw(t, "elements") {
			parts = append(parts, staffRecord(t, depth+1))
		}
		return "[" + space + strings.Join(parts, ","+space) + "]"
	}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		parts = append(parts, fmt.Sprintf("%q:%s%s", rapid.SampledFrom(visibleKeys).Draw(t, "key"), space, staffRecord(t, depth+1)))
	}
	key := rapid.SampledFrom([]string{`"pay"`, `"PAY"`, `"p\u0061y"`}).Draw(t, "spelling")
	value := rapid.SampledFrom([]string{`7777777`, `"7777777"`, `{"a":7777777,"7777777":[]}`, `[7777777,{"b":"\u00377777777"}]`}).Draw(t, "value")
	parts = append(parts, key+space+":"+value)
	return "{" + strings.Join(rapid.Permutation(parts).Draw(t, "order"), ","+space) + space + "}"
}

func selectionPath(t *rapid.T, depth int) string {
	path := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(visibleKeys, "pay", "PAY", "0")), 1, 2).Draw(t, "path"), ".")
	if depth < 2 && rapid.Bool().Draw(t, "projects") {
		return path + "[].{x, " + selectionPath(t, depth+1) + "}"
	}
	return path
}

// leakAttempt is a policy that redacts `pay`, and a reply that has some.
type leakAttempt struct {
	manifest, guardfile, contentType, body string
	status                                 int
}

func drawLeakAttempt(t *rapid.T) (a leakAttempt) {
	body := staffRecord(t, 0)
	a.body = rapid.SampledFrom([]string{body, body, body, "\uFEFF" + body, body + "\n" + body, body[:len(body)-1], ")]}'\n" + body,
		`{"bad":"` + "\xff" + `","a":` + body + `}`, `[` + body + `,"` + strings.Repeat("x", 40_000) + `"]`}).Draw(t, "body")
	a.status = rapid.SampledFrom([]int{200, 200, 200, 400, 500}).Draw(t, "status")
	a.contentType = rapid.SampledFrom([]string{"application/json", "text/plain", "image/png", "application/octet-stream"}).Draw(t, "type")
	path, most := selectionPath(t, 0), rapid.IntRange(1, 3).Draw(t, "most")
	if rapid.Bool().Draw(t, "manifest") {
		response := rapid.SampledFrom([]string{"{}", fmt.Sprintf("{extract: [%q]}", path), "{rename: {pay: wage}}",
			fmt.Sprintf("{extract: [%q, x], rename: {pay: a, b: pay}, max_items: %d}", path, most)}).Draw(t, "response")
		a.manifest = depot + getTool("response: "+response) + fmt.Sprintf(`
resources: [{name: R, uri: "d://r/{id}", execute: {type: connection, connection: api}, response: %s, cache: {ttl_seconds: 60}}]
settings: {dlp: {patterns: ["*.pay"]}, finops: {toon_compression: %t, max_payload_bytes: 2000}}`, response, rapid.Bool().Draw(t, "toon"))
		return a
	}
	grant := rapid.SampledFrom([]string{"", "raw-response", `returns "pay" "rows"`, `fail-when "pay"`, `fail-when "abs(pay)"`}).Draw(t, "grant")
	a.guardfile = wrap(`can get x { path "/x"; `+grant+` }`) + fmt.Sprintf(`redact "*" { path "*.pay" }; cache "get_x" ttl="1m"; limit "get_x" max-items=%d; `, most)
	if grant != "raw-response" && rapid.Bool().Draw(t, "selects") {
		a.guardfile += fmt.Sprintf(`select "get_x" { path %q }`, path)
	}
	return a
}

func TestARedactedFieldReachesNoCaller(t *testing.T) {
	var current atomic.Pointer[leakAttempt]
	r := serve(t, getX, func(w http.ResponseWriter, request *http.Request) {
		a := current.Load()
		w.Header().Set("Content-Type", a.contentType)
		refusing(a.status, a.body)(w, request)
	})
	const attempts = 400
	redactions := 0
	for seed := range attempts {
		a := rapid.Custom(drawLeakAttempt).Example(seed)
		current.Store(&a)
		// The second of each pair comes from the cache.
		var seen string
		if a.manifest != "" {
			r.loadManifest(a.manifest)
			seen = r.call("get", `{}`).body + r.rpc("resources/read", `{"uri":"d://r/1"}`).body + r.rpc("resources/read", `{"uri":"d://r/1"}`).body
		} else {
			r.load(a.guardfile)
			seen = r.call("get_x", `{}`).body + r.rpc("tools/call", `{"name":"get_x"}`).body
		}
		if strings.Contains(seen, hidden) || strings.Contains(seen, hiddenInBase64) || strings.Contains(seen, "inside this server") {
			t.Fatalf("%+.2000v gave %.3000s", a, seen)
		}
		redactions += min(strings.Count(seen, "REDACTED"), 1)
	}
	lacks(t, r.logged(), hidden)
	if redactions < attempts/2 {
		t.Errorf("only %d replies had anything redacted", redactions)
	}
}
