package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	manifestHead = "version: '1.0'\nserver: {name: depot}\n"
	// depot has the connection `api`.
	depot = manifestHead + "connections: {api: {type: rest, base_url: 'UPSTREAM/v2/'}}\n"
)

// getTool is a manifest's tool `get`, with more keys if given.
func getTool(more string) string {
	return "tools: [{name: get, description: Get, execute: {connection: api, method: GET, path: /x}, " + more + "}]\n"
}

func serveManifest(t testing.TB, manifest string, upstream http.HandlerFunc) *rig {
	t.Helper()
	r := serve(t, getX, upstream)
	r.loadManifest(manifest)
	return r
}

func (r *rig) loadManifest(manifest string) {
	r.t.Helper()
	entry := &beaverv1.File{Name: "vurb.yaml", Content: []byte(strings.ReplaceAll(manifest, "UPSTREAM", r.upstream.URL))}
	compiled, err := compile.Sources(&beaverv1.Sources{Entry: entry}, compile.Options{})
	if err != nil {
		r.t.Fatal(err)
	}
	server, err := r.worker.Load(dataplane.Definition{Definition: pipeline.Definition{Name: "test", Policy: compiled.Policy}, Public: true})
	if err != nil {
		r.t.Fatal(err)
	}
	r.worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{"test": server}, Root: "test"})
}

func withEnvironment(variables map[string]string) option {
	return configured(func(c *dataplane.Config) { c.Env = func(name string) string { return variables[name] } })
}

func refusing(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestManifestBuildsRequests(t *testing.T) {
	r := serveManifest(t, depot+`
tools:
  - name: put
    description: Put
    parameters:
      site: {type: string, required: true}
      n: {type: number, default: 20}
      note: {type: string}
      size: {type: string, enum: [s, m]}
      filter: {type: object}
      tags: {type: array}
    execute:
      connection: api
      method: PUT
      path: "sites/{{site}}/{x}?n=old&keep=a%20b+{{site}}"
      query: {n: "{{n}}", note: "{{note}}", q: "<{{note}}>", v: 1.10, f: "{{filter}}", t: "{{tags}}"}
      body: {n: "{{n}}", list: [1, "{{note}}", null], "{{n}}": "{{ n }} {{n}} {{filter}}", note: "{{note}}", big: 9007199254740993, day: 2031-04-05}
`, ok)
	r.succeeds("put", `{"site":"a/b?c#","note":null}`)
	sent := r.only()
	equal(t, sent.line, "PUT /v2/sites/a%2Fb%3Fc%23/%7Bx%7D?keep=a+b+a%2Fb%3Fc%23&n=20&q=%3C%3E&v=1.10")
	equal(t, sent.body, `{"n":20,"list":[1,null],"{{n}}":"{{ n }} 20 ","big":9007199254740993,"day":"2031-04-05"}`)
	equal(t, sent.header.Get("Content-Type"), "application/json")

	r.succeeds("put", `{"site":"s","n":3,"note":"{{site}} ${SECRETS.X}","filter":{"admin":1},"tags":["a","b"]}`)
	sent = r.only()
	holds(t, sent.line, "?f=%7B%22admin%22%3A1%7D&", "&t=a&t=b&")
	holds(t, sent.body, `{"n":3,"list":[1,"{{site}} ${SECRETS.X}",null]`, `3 {\"admin\":1}"`)

	for arguments, words := range map[string]string{
		`{}`: "site", `{"site":".."}`: "site", `{"site":""}`: "site", `{"site":"s","n":"x"}`: `\"n\"`, `{"site":"s","size":"l"}`: "size", `{"site":"s","other":1}`: "other",
	} {
		holds(t, r.fails("put", arguments, 400, words).text(), `{"error":true,"message":"`)
	}
	r.none()
}

func TestManifestBuiltInsAreMadeOncePerCall(t *testing.T) {
	r := serveManifest(t, depot+`tools: [{name: add, description: Add, parameters: {__REQUEST_ID__: {type: string}}, execute: {connection: api, method: POST,
  path: "/{{__REQUEST_ID__}}", body: ["{{__REQUEST_ID__}}", "{{__NOW_ISO__}}", "{{__NOW_EPOCH__}}"]}}]`, ok)
	body := regexp.MustCompile(`^\["([0-9a-f-]{36})","\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z","\d{10}"\]$`)
	seen := map[string]bool{}
	for range 2 {
		r.succeeds("add", `{"__REQUEST_ID__":"mine"}`)
		sent := r.only()
		match := body.FindStringSubmatch(sent.body)
		if match == nil || sent.line != "POST /v2/"+match[1] || seen[sent.line] {
			t.Fatalf("sent %v", sent)
		}
		seen[sent.line] = true
	}
}

func TestManifestSendsSecretsAndMasksThem(t *testing.T) {
	secrets := map[string]string{"USER": "ann@example.com", "PASS": "correct horse", "HOOK": "T0/B0/xyzzy-123", "UNUSED": "never-sent-anywhere"}
	echo := func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode([]any{"organizations", secrets, request.Header, request.RequestURI})
	}
	r := serve(t, getX, echo, withEnvironment(secrets))
	secrets["ORIGIN"] = r.upstream.URL
	manifest := manifestHead + "secrets:\n"
	for name := range secrets {
		manifest += fmt.Sprintf("  %s: {label: L, type: string}\n", name)
	}
	r.loadManifest(manifest + `
connections:
  api:
    type: rest
    base_url: "${SECRETS.ORIGIN}/organizations"
    headers: {authorization: replaced, X-Both: "${SECRETS.USER};${SECRETS.PASS}", X-Count: 3, Content-Type: application/vnd.api+json}
    auth: {type: basic, username: "${SECRETS.USER}", password: "${SECRETS.PASS}"}
  keyed: {type: rest, base_url: UPSTREAM, auth: {type: custom, header_value: "written-in-the-file"}}
tools:
  - {name: get, description: D, execute: {connection: keyed, method: GET, path: /}}
  - {name: add, description: D, execute: {connection: api, method: POST, path: "/${SECRETS.HOOK}", query: {k: "${SECRETS.PASS}"}, body: "${SECRETS.USER}"}}
`)
	refused := r.fails("add", `{}`, 502, `"status":403`)
	sent := r.only()
	equal(t, sent.line+" "+sent.body, `POST /organizations/T0/B0/xyzzy-123?k=correct+horse "ann@example.com"`)
	const basic = "YW5uQGV4YW1wbGUuY29tOmNvcnJlY3QgaG9yc2U="
	equal(t, fmt.Sprint(sent.header["Authorization"], sent.header["X-Both"], sent.header["X-Count"], sent.header["Content-Type"]),
		"[Basic "+basic+"] [ann@example.com;correct horse] [3] [application/vnd.api+json]")

	answered := r.succeeds("get", `{}`)
	equal(t, r.only().header.Get("X-API-Key"), "written-in-the-file")
	holds(t, refused.text(), "organizations")
	lacks(t, refused.body+answered.body+r.logged(), "ann@", "horse", "xyzzy", "never-sent", "written-in", basic, r.upstream.URL)
}

func TestManifestResults(t *testing.T) {
	const page = `{"total":2,"page":{"next":"c9"},"none":null,"rows":[{"id":1,"to":{"city":"Oslo"}},{"id":2},7]}`
	for _, c := range []struct{ response, reply, want string }{
		{``, `{"b":9007199254740993,"a":[1.10,{},[]]}`, "{\n  \"b\": 9007199254740993,\n  \"a\": [\n    1.10,\n    {},\n    []\n  ]\n}"},
		{``, `"quoted"`, `quoted`},
		{`extract: [total]`, page, `2`},
		{`extract: [page.next]`, page, `c9`},
		{`extract: [rows.0.id]`, page, `1`},
		{`extract: [rows.length]`, page, `3`},
		{`extract: [nope]`, page, `null`},
		{`extract: ["total[].{id}"]`, page, `null`},
		{`extract: [total]`, `not JSON`, `not JSON`},
		{`extract: [total, page.next, nope, none]`, page, `{"total":2,"page_next":"c9","none":null}`},
		{`extract: ["rows[].{to.city, id}"]`, page, `[{"to.city":"Oslo","id":1},{"id":2},{}]`},
		{`extract: [total, "rows[]{ id }"]`, page, `{"total":2,"rows":[{"id":1},{"id":2},{}]}`},
		{`extract: ["rows[].id", total]`, page, `{"rows_id":[1,2],"total":2}`},
		{`extract: ["[].{id}", length]`, `[{"id":1,"x":2}]`, `{"items":[{"id":1}],"length":1}`},
		{`extract: ["a[].{x, b[].{y, z}}"]`, `{"a":[{"b":[{"y":1,"w":0}],"x":2}]}`, `[{"x":2,"b":[{"y":1}]}]`},
		{`rename: {id: n, total: page, city: town}`, page, `{"page":2,"none":null,"rows":[{"n":1,"to":{"city":"Oslo"}},{"n":2},7]}`},
		{`rename: {a: b, b: a}`, `[{"a":1,"b":2}]`, `[{"b":1,"a":2}]`},
	} {
		o := serveManifest(t, depot+getTool("response: {"+c.response+"}"), replying("text/plain", c.reply)).succeeds("get", `{}`)
		got := o.text()
		if c.response != "" && json.Valid([]byte(got)) {
			got = asJSON(json.RawMessage(got), nil)
		}
		if got != c.want || len(o.Content) != 1 || o.StructuredContent != nil {
			t.Errorf("%s on %s gave %s, want %s", c.response, c.reply, o.body, c.want)
		}
	}
}

func TestManifestErrors(t *testing.T) {
	r := serveManifest(t, depot+getTool(""), refusing(http.StatusNotFound, `{"message": "no"}`))
	equal(t, r.fails("get", `{}`, 502, "").text(), `{"error":true,"status":404,"statusText":"Not Found","body":"{\"message\": \"no\"}"}`)
	holds(t, r.rpc("tools/call", `{"name":"other"}`).body, `"text":"{\"error\":true,\"message\":\"this server has no tool`, `"isError":true`)
	r.upstream.Close()
	r.fails("get", `{}`, 502, `{"error":true,"message":"GET /x failed`)
}

func TestManifestLimits(t *testing.T) {
	finops := func(settings, more string, upstream http.HandlerFunc) outcome {
		return serveManifest(t, depot+getTool(more)+"settings: {finops: {"+settings+"}}", upstream).call("get", `{}`)
	}
	nested := answering(`{"rows":[{"tags":[1,2,3,4]},{"tags":[]},{"tags":[5,6,7]}]}`)
	o := finops("max_array_items: 2", "response: {max_items: 9}", nested)
	holds(t, o.text(), "rows shows 2 of 3 items.", "rows[0].tags shows 2 of 4 items.")
	equal(t, asJSON(json.RawMessage(o.Content[1].Text), nil), `{"rows":[{"tags":[1,2]},{"tags":[]}]}`)
	holds(t, finops("enabled: false, max_array_items: 1", "response: {max_items: 3}", nested).text(), "rows[0].tags shows 3 of 4")

	long := strings.Repeat("é", 4000)
	for status, upstream := range map[int]http.HandlerFunc{200: answering(long), 502: refusing(500, long)} {
		o = finops("max_payload_bytes: 1024", "", upstream)
		equal(t, o.status, status)
		holds(t, o.text(), fmt.Sprintf("shows %d of", len(o.Content[1].Text)))
		lacks(t, o.Content[1].Text, "\uFFFD")
		if size := len(o.text() + o.Content[1].Text); size > 1024 || size < 1000 {
			t.Errorf("the blocks have %d bytes", size)
		}
	}
	many := answering("[" + strings.Repeat(`{"`+strings.Repeat("k", 100)+`":[1,2,3,4,5,6,7,8,9,0,1]},`, 200) + "0]")
	o = finops("max_payload_bytes: 1024, max_array_items: 10", "", many)
	equal(t, len(o.text()+o.Content[1].Text) <= 1024, true)

	o = finops("toon_compression: true", "", answering(`{"rows":[{"id":1,"city":"Oslo"},{"id":2,"city":"a|b"}],"tags":["x","7"],"mixed":[{"a":{"b":null},"c":1},[1],""],"no key":{}}`))
	equal(t, o.text(), "rows[2|]{id|city}:\n  1|Oslo\n  2|\"a|b\"\ntags[2|]: x|\"7\"\nmixed[3|]:\n  - a:\n      b: null\n    c: 1\n  - [1|]: 1\n  - \"\"\n\"no key\":")
	equal(t, finops("toon_compression: true", "", answering(`[]`)).text(), `[]`)
}
