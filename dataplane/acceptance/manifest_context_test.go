package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestManifestPresentsItself(t *testing.T) {
	r := serveManifest(t, strings.Replace(depot, "name: depot", "name: The depot, instructions: Be brief.", 1)+`
tools:
  - {name: z, description: Last, execute: &get {connection: api, method: GET, path: /x}}
  - name: a
    description: First
    instruction: "Use it.\n"
    rules: [Once, Twice]
    tag: t
    annotations: {readOnlyHint: false}
    parameters: {y: {type: string, required: true, enum: [p]}, x: {type: integer, required: true, description: X}, w: {type: boolean, default: true}}
    execute: *get
`, ok)
	holds(t, r.rpc("initialize", `{"protocolVersion":"2025-06-18"}`).body,
		`"capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"The depot","version":"1.0.0"},"instructions":"Be brief."`)
	holds(t, r.rpc("tools/list", `{}`).body, `"tools":[{"name":"z","description":"Last","inputSchema":{"type":"object","properties":{},"required":[]}},`+
		`{"name":"a","description":"First\n\nUse it.\n\nRules:\n- Once\n- Twice","inputSchema":{"type":"object","properties":{`+
		`"y":{"type":"string","enum":["p"]},"x":{"type":"integer","description":"X"},"w":{"type":"boolean","default":true}},"required":["y","x"]},`+
		`"annotations":{"readOnlyHint":false},"_meta":{"custom_description":"Use it.\n","system_rules":["Once","Twice"],"tag":"t"}}]`)

	r.loadManifest(strings.Replace(depot, "name: depot", "name: d, capabilities: {tools: false}", 1) + getTool(""))
	holds(t, r.rpc("initialize", `{}`).body, `"capabilities":{},`)
	holds(t, r.rpc("tools/call", `{"name":"get"}`).body, `"isError":true`)
	r.none()
}

func TestManifestGroupsToolsByTag(t *testing.T) {
	const members = `
tools:
  - {name: plain, description: P, execute: {connection: api, method: GET, path: /plain}}
  - {name: read, tag: box, description: R, annotations: {readOnlyHint: true}, parameters: {id: {type: integer, required: true}},
     execute: {connection: api, method: GET, path: "/{{id}}"}}
  - {name: drop, tag: box, description: D, annotations: {destructiveHint: true}, parameters: {id: {type: integer, default: 0}, why: {type: string}},
     execute: {connection: api, method: DELETE, path: "/{{id}}"}}
`
	r := serveManifest(t, depot+"settings: {exposition: grouped}"+members, ok)
	holds(t, r.rpc("tools/list", `{}`).body, `read(id): R\n\ndrop(id?, why?): D`, `"enum":["read","drop"]},"id":{"type":"integer"},"why":{"type":"string"}},"required":["action"]`,
		`"annotations":{"readOnlyHint":false,"destructiveHint":true}`, `"name":"plain"`)
	r.succeeds("box", `{"id":7,"action":"drop"}`)
	equal(t, r.only().line, "DELETE /v2/7")
	r.fails("box", `{"action":"read","id":1,"why":"x"}`, 400, "why")
	r.fails("box", `{"action":"read"}`, 400, "id")
	r.fails("box", `{"action":"plain"}`, 400, "one of read, drop")
	r.fails("box", `{"action":"read","action":"drop"}`, 400, "twice")
	equal(t, r.call("drop", `{}`).status, http.StatusNotFound)
	r.none()

	for tools, grouped := range map[int]bool{20: false, 21: true} {
		manifest := depot + "settings: {exposition: auto}" + members
		for i := 3; i < tools; i++ {
			manifest += fmt.Sprintf("  - {name: t%d, description: D, execute: {connection: api, method: GET, path: /}}\n", i)
		}
		r.loadManifest(manifest)
		equal(t, strings.Contains(r.rpc("tools/list", `{}`).body, `"name":"box"`), grouped)
	}
}

func TestManifestResources(t *testing.T) {
	r := serveManifest(t, depot+`
resources:
  - {name: Any, uri: "d://p/{id}", execute: {type: connection, connection: api, path: "/p/{id}?again={{id}}"}, cache: {ttl_seconds: 600}}
  - {name: Exact, uri: "d://p/first", execute: {type: static, content: "as {{written}}"}, mime_type: text/plain}
  - {name: Echo, uri: "d://echo/{word}", execute: {type: static, content: '{"said": "{word}{{word}}"}'}}
  - {name: Far, uri: "d://far", execute: {type: fetch, url: "UPSTREAM/far?a=1", headers: {X-Own: yes}}, response: {extract: [rows], max_items: 1}}
  - {name: Logo, uri: "d://logo", mime_type: image/png, execute: {type: connection, connection: api, path: /logo}}
`, func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/v2/p/gone":
			refusing(http.StatusNotFound, "gone")(w, request)
		case "/v2/logo":
			replying("image/png", "\x89PNG")(w, request)
		default:
			answering("{ \"rows\": [1,\n2] }")(w, request)
		}
	})
	read := func(uri string) string { return r.rpc("resources/read", `{"uri":"`+uri+`"}`).body }
	listed := r.rpc("resources/list", `{}`).body
	holds(t, listed, `{"uri":"d://p/first","name":"Exact","mimeType":"text/plain"},{"uri":"d://far","name":"Far","mimeType":"application/json"}`)
	lacks(t, listed, "{id}")
	holds(t, r.rpc("resources/templates/list", `{}`).body, `[{"uriTemplate":"d://p/{id}","name":"Any",`)

	holds(t, read("d://p/first"), `"text":"as {{written}}"`)
	holds(t, read("d://echo/a%22"), `"text":"{\"said\": \"a\\\"a\\\"\"}"`)
	for _, unknown := range []string{"d://p/", "d://p/a/b", "d://p/%zz", "d://other"} {
		holds(t, read(unknown), `"code":-32002`)
	}
	holds(t, read("d://p/%2E%2E"), `"code":-32602`)
	equal(t, r.call("d:%2F%2Ffar", `{}`).status, http.StatusNotFound)
	r.none()

	for range 2 {
		holds(t, read("d://p/a%2Fb"), `{"uri":"d://p/a%2Fb","mimeType":"application/json","text":"{ \"rows\": [1,\n2] }"}],"ttlMs":0`)
	}
	equal(t, r.only().line, "GET /v2/p/a%2Fb?again=a%2Fb")
	holds(t, read("d://far"), `"mimeType":"text/plain","text":"Part of the answer was left out. result shows 1 of 2 items.`, `"text":"[\n  1\n]"}]`)
	sent := r.only()
	equal(t, sent.line+" "+sent.header.Get("X-Own"), "GET /far?a=1 yes")
	holds(t, read("d://p/gone"), `"code":-32603`, "404 Not Found: gone")
	holds(t, read("d://logo"), `"mimeType":"image/png","blob":"iVBORw=="`)
}

func TestManifestPrompts(t *testing.T) {
	r := serveManifest(t, manifestHead+`
prompts:
  - name: p
    arguments: {who: {type: string, required: true}, n: {type: number}, loud: {type: boolean}}
    messages: [{role: system, content: "Hi {{who}} {who}"}, {role: assistant, content: "[{{n}}{{loud}}]"}]
`, ok)
	get := func(arguments string) string {
		return r.rpc("prompts/get", `{"name":"p","arguments":`+arguments+`}`).body
	}
	holds(t, r.rpc("prompts/list", `{}`).body, `"arguments":[{"name":"who","required":true},{"name":"n","required":false}`)
	holds(t, get(`{"who":"{{n}}","n":"1.5"}`),
		`[{"role":"user","content":{"type":"text","text":"Hi {{n}} {who}"}},{"role":"assistant","content":{"type":"text","text":"[1.5]"}}]`)
	for _, arguments := range []string{`{}`, `{"who":"a","n":"1x"}`, `{"who":"a","loud":"yes"}`} {
		holds(t, get(arguments), `"code":-32602`)
	}
}
