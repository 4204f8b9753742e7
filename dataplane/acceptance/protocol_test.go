package acceptance

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

func TestAToolIsListedAsDocumented(t *testing.T) {
	r := serve(t, `server-info disabled; `+wrap(`
		can remove due-loan {
			path "/loans/{id}"
			query { field "a" type="integer" minimum=1 upstream="A" describe="First."; field "b" type="string" default=5; }
			query { array "c" max-items=2 { enum "x" "y" }; mutually-exclusive "a" "c" }
		}`), ok)
	listing := r.do("POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	holds(t, listing.body,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"remove_due-loan","title":"Remove due loan",`,
		`"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"id":{"type":"string"},`,
		`"a":{"type":"integer","description":"First. Cannot be given together with \"c\".","minimum":1,"x-opcore-upstream-name":"A"}`,
		`"b":{"type":"string","default":"5"}`, `"items":{"type":"string","enum":["x","y"]},"maxItems":2}},"required":["id"]}`,
		`"annotations":{"readOnlyHint":false,"idempotentHint":true,"destructiveHint":true,"openWorldHint":true}`, `"cacheScope":"public"`)
	lacks(t, listing.body, "allOf", "mcp_beaver_info")
	equal(t, listing.header.Get("Mcp-Session-Id"), "")
}

func TestTheInfoTool(t *testing.T) {
	r := serve(t, `server-info name="about"`+contextNodes+getX, ok)
	equal(t, r.succeeds("about", `{}`).text(),
		`{"status":"ok","server":"test","spec":"test","mode":"spec","toolCount":2,"tools":["about","get_x"],"resourceCount":1,"promptCount":1}`)
}

func TestAnAppIsServedFromThePolicy(t *testing.T) {
	r := serve(t, `app "card" uri="ui://card" file="ui/card.html" prefers-border=#false {
		tool "get_x" visibility="model app"; csp { connect "https://a.example" }; permission "camera" }; `+getX, ok, withFile("ui/card.html", "<p>é</p>"))
	holds(t, r.rpc("tools/list", `{}`).body, `"_meta":{"ui":{"resourceUri":"ui://card","visibility":["model","app"]},"ui/resourceUri":"ui://card"}`)
	holds(t, r.rpc("resources/list", `{}`).body, `[{"uri":"ui://card","name":"card","mimeType":"text/html;profile=mcp-app"}]`)
	holds(t, r.rpc("resources/read", `{"uri":"ui://card"}`).body,
		`"text":"<p>é</p>","_meta":{"ui":{"csp":{"connectDomains":["https://a.example"]},"permissions":{"camera":{}},"prefersBorder":false}}`)
}

func TestMessagesThatCannotBeAnswered(t *testing.T) {
	r := serve(t, getX, ok, configured(func(c *dataplane.Config) { c.MaxMCPBytes = 1000 }))
	for _, c := range []struct {
		got    reply
		status int
		words  string
	}{
		{r.do("POST", "/mcp", `{"jsonrpc":`), 400, `"id":null,"error":{"code":-32700`},
		{r.do("POST", "/mcp", `{"id":7,"method":"ping"}`), 400, `"id":7,"error":{"code":-32600`},
		{r.do("POST", "/mcp", `{"jsonrpc":"2.0","id":{},"method":"ping"}`), 400, `-32600`},
		{r.do("POST", "/mcp", `[]`), 400, `-32600`},
		{r.do("POST", "/mcp", strings.Repeat(" ", 1001)), 413, `1000 bytes`},
		{r.do("POST", "/mcp", `{}`, "Content-Type", "text/plain"), 415, `application/json`},
		{r.do("DELETE", "/mcp", ``), 405, ``},
		{r.rpc("tools/call", `{"name":"get_x","name":"other"}`), 400, `given twice`},
		{r.rpc("tools/call", `{"name":7}`), 200, `-32602`},
		{r.rpc("tools/call", `{"name":"get_x","arguments":[]}`), 200, `"isError":true`},
		{r.rpc("tools/list", `{"cursor":"x"}`), 200, `-32602`},
		{r.rpc("nothing", `{}`), 200, `-32601`},
		{r.rpc("tools/list", `{}`, "Mcp-Protocol-Version", "2030-01-01"), 400, `-32022`},
		{r.rpc("tools/list", `{}`, "Mcp-Protocol-Version", "2026-07-28"), 400, `-32602`},
		{r.modern("ping", "", ``), 404, `-32601`},
		{r.modern("tools/call", "mcp_beaver_info", `"name":"get_x",`), 400, `-32020`},
		{r.modern("tools/list", "", ``, "Mcp-Method", "tools/call"), 400, `-32020`},
	} {
		equal(t, c.got.status, c.status)
		holds(t, c.got.body, c.words)
	}
	r.none()
}

func TestMessagesThatAreAnswered(t *testing.T) {
	r := serve(t, getX, ok)
	equal(t, r.do("POST", "/mcp", "\uFEFF"+`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`+"\r\n").body, `{"jsonrpc":"2.0","id":9007199254740993,"result":{}}`)
	equal(t, r.do("POST", "/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`).status, 202)
	equal(t, r.do("POST", "/mcp", `[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"x"},{"jsonrpc":"2.0","id":2,"method":"ping"}]`).body,
		`[{"jsonrpc":"2.0","id":"a","result":{}},{"jsonrpc":"2.0","id":2,"result":{}}]`)
	holds(t, r.rpc("initialize", `{"protocolVersion":"2025-03-26"}`).body, `"protocolVersion":"2025-03-26"`, `"capabilities":{"tools":{"listChanged":true}}`)
	holds(t, r.rpc("initialize", `{"protocolVersion":"2099-01-01"}`).body, `"protocolVersion":"2025-11-25"`)
	holds(t, r.modern("server/discover", "", ``).body, `"supportedVersions":["2026-07-28","2025-11-25"`, `"ttlMs":60000`)
	holds(t, r.modern("tools/call", "=?base64?Z2V0X3g=?=", `"name":"get_x",`).body, `"resultType":"complete"`, `"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"test"`)
}

func TestTheToolAPI(t *testing.T) {
	r := serve(t, getX, ok)
	for status, replies := range map[int][]reply{
		405: {r.do("GET", "/api/get_x", ``)},
		404: {r.do("POST", "/api/other", `{}`), r.do("POST", "/api/", `{}`), r.do("POST", "/api/get_x/more", `{}`)},
		415: {r.do("POST", "/api/get_x", `{}`, "Content-Type", "text/plain")},
		413: {r.do("POST", "/api/get_x", `{}`+strings.Repeat(" ", 1<<20-1))},
		400: {r.do("POST", "/api/get_x", ``), r.do("POST", "/api/get_x", `null`), r.do("POST", "/api/get_x", `{}{}`), r.do("POST", "/api/get_x", `[]`)},
		200: {r.do("POST", "/api/get_x", `{}`+strings.Repeat(" ", 1<<20-2), "Content-Type", "Application/JSON; charset=utf-8")},
	} {
		for _, got := range replies {
			equal(t, got.status, status)
			equal(t, strings.HasPrefix(got.body, `{"error":"`), status != 200)
			equal(t, got.header.Get("Content-Type")+got.header.Get("Cache-Control")+got.header.Get("X-Content-Type-Options"), "application/jsonno-storenosniff")
		}
	}
	r.only()
}

func TestOtherSitesAndHostsAreTurnedAway(t *testing.T) {
	r := serve(t, getX, ok, configured(func(c *dataplane.Config) {
		c.AllowedOrigins, c.AllowedHosts = []string{"https://app.example"}, []string{"tools.example"}
	}))
	for _, headers := range [][]string{
		{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://localhost:1"},
		{"Host", "rebound.example"}, {"Host", "rebound.example", "Origin", "http://rebound.example"},
	} {
		equal(t, r.do("POST", "/api/get_x", `{}`, headers...).status, 403)
		equal(t, r.rpc("tools/call", `{"name":"get_x"}`, headers...).status, 403)
	}
	r.none()
	r.succeeds("get_x", `{}`, "Origin", r.url)
	r.succeeds("get_x", `{}`, "Host", "tools.example:443")
	equal(t, r.succeeds("get_x", `{}`, "Origin", "https://app.example").header.Get("Access-Control-Allow-Origin"), "https://app.example")
}

func TestAdminDescribesWithoutSecrets(t *testing.T) {
	r := serve(t, `wrap t { base-url "UPSTREAM/hook/s3cret"; auth bearer { value literal "t0ken" }; restrict id matches "a*"; can get x { path "/{id}" } }`, ok)
	description := r.do("GET", "/admin/describe", ``).body
	holds(t, description, `"server":{"name":"test","spec":"test"}`, `"projection":{"toolCount":2,"tools":["get_x","mcp_beaver_info"]}`,
		`"upstreams":[{"kind":"base-url","mode":"static"}]`, `"authScheme":"bearer"`, `"restrictCount":1`)
	lacks(t, description, "s3cret", "t0ken", "127.0.0.1")
	equal(t, r.do("GET", "/admin/describe", ``, "X-Forwarded-For", "192.0.2.1").status, 403)
	equal(t, r.do("GET", "/healthz", ``).body, `{"status":"ok"}`)
}
