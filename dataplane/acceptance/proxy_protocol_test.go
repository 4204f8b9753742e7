package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func TestAReloadThatChangesTheConnectionAcceptsNoChangedTool(t *testing.T) {
	upstream := notes(mcptest.Modern)
	r := serve(t, twoTools, upstream.ServeHTTP)
	r.succeeds("a", `{}`)
	upstream.Offer(changedA, mcptest.Tool("b", "x"))
	for _, guardfile := range []string{strings.Replace(twoTools, "/mcp", "/v2", 1), fronting(`can "a"; can "b"; auth bearer { value literal "a new key" }`)} {
		r.load(guardfile)
		r.fails("a", `{}`, 403, "changed its description")
		r.succeeds("b", `{}`)
	}
}

const mirroring = `{"name":"a","inputSchema":{"properties":{"owner":{"type":"string","x-mcp-header":"Owner"},` +
	`"x":{"type":"string","x-mcp-header":"region"},"o":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}}`

func TestMirroredArgumentsMustMatchTheirHeaders(t *testing.T) {
	upstream := notes(mcptest.Modern).Offer(mirroring)
	r := serve(t, twoTools+`pin "a" { argument "owner" literal "me" }`, upstream.ServeHTTP)
	for _, c := range []struct {
		arguments string
		headers   []string
		passes    bool
	}{
		{`{"x":"eu"}`, []string{"Mcp-Param-Region", "eu", "Mcp-Param-Unknown", "1"}, true},
		{`{"x":"é"}`, []string{"Mcp-Param-Region", "=?base64?w6k=?="}, true},
		{`{"x":null}`, nil, true},
		{`{"o":{"n":4.2e1}}`, []string{"Mcp-Param-N", "42.0"}, true},
		{`{"x":"eu"}`, []string{"Mcp-Param-Region", "us"}, false},
		{`{"x":"eu"}`, nil, false},
		{`{}`, []string{"Mcp-Param-Region", "eu"}, false},
		{`{"x":"1"}`, []string{"Mcp-Param-Region", "1.0"}, false},
		{`{"x":""}`, []string{"Mcp-Param-Region", "=?base64?!?="}, false},
		{`{"o":{"n":42}}`, []string{"Mcp-Param-N", "0x2a"}, false},
	} {
		got := r.modern("tools/call", "a", `"name":"a","arguments":`+c.arguments+`,`, c.headers...)
		if refused := got.status == 400 && strings.Contains(got.body, `"code":-32020`); refused == c.passes {
			t.Errorf("%s with %q gave %d %s", c.arguments, c.headers, got.status, got.body)
		}
	}
	calls := upstream.Received("tools/call")
	equal(t, len(calls), 4)
	equal(t, calls[3].HTTP.Header.Get("Mcp-Param-N")+calls[3].HTTP.Header.Get("Mcp-Param-Owner"), "42me")
	lacks(t, r.rpc("tools/call", `{"name":"a","arguments":{"x":"eu"}}`).body, "rror")
}

func TestAToolWhoseHeaderCannotBeSentIsRefused(t *testing.T) {
	for _, name := range []string{`"a b"`, `""`, `"OWNER"`, `1`} {
		r := serve(t, twoTools, notes(mcptest.Modern).Offer(strings.Replace(mirroring, `"region"`, name, 1), mcptest.Tool("b")).ServeHTTP)
		r.fails("a", `{}`, 503, "x-mcp-header")
		equal(t, r.listedTools(), "b mcp_beaver_info")
	}
}

// The worker knows a stream by this header, and ends it when its token is revoked.
func TestTheMethodHeaderIsNeverWrapped(t *testing.T) {
	wrapped := "=?base64?" + base64.StdEncoding.EncodeToString([]byte("tools/list")) + "?="
	holds(t, serve(t, getX, ok).modern("tools/list", "", "", "Mcp-Method", wrapped).body, `"code":-32020`)
}

func TestOlderClientsGetObjectsAsStructuredContent(t *testing.T) {
	upstream := notes(mcptest.Modern).Offer(`{"name":"a","outputSchema":{"type":"array"},"inputSchema":{}}`, `{"name":"b","outputSchema":{"type":"object"}}`)
	r := serve(t, twoTools, onCallOfA(upstream, func(r *mcptest.Request) {
		r.Reply(`{"content":[],"structuredContent":` + strings.TrimSuffix(strings.TrimPrefix(string(r.Params.Arguments), `{"x":`), "}") + `}`)
	}))
	holds(t, r.rpc("tools/list", `{}`).body, `{"name":"a","inputSchema":{}},{"name":"b","outputSchema":{"type":"object"}}`)
	holds(t, r.modern("tools/list", "", "").body, `"outputSchema":{"type":"array"}`)
	for value, want := range map[string]string{`[1.0]`: `,"structuredContent":{"result":[1.0]}`, `{"k":1}`: `,"structuredContent":{"k":1}`, `null`: ``} {
		holds(t, r.rpc("tools/call", `{"name":"a","arguments":{"x":`+value+`}}`).body, `"result":{"content":[]`+want+`}`)
	}
	holds(t, r.modern("tools/call", "a", `"name":"a","arguments":{"x":[1.0]},`).body, `"structuredContent":[1.0]`)
}

func TestAResultThatIsNotCompleteIsNeverCalledSo(t *testing.T) {
	for result, words := range map[string]string{`{"resultType":"task","taskId":"1"}`: "cannot be relayed", `{"resultType":"input_required"}`: "does not say"} {
		upstream := notes(mcptest.Modern)
		r := serve(t, twoTools, onCallOfA(upstream, func(r *mcptest.Request) { r.Reply(result) }))
		got := r.rpc("tools/call", `{"name":"a","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`+
			`{"sampling":{},"extensions":{"io.modelcontextprotocol/tasks":{},"io.modelcontextprotocol/ui":{}}}}}`,
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "a")
		holds(t, got.body, words, `"isError":true`)
		holds(t, upstream.Received("tools/call")[0].Body, `{"sampling":{},"extensions":{"io.modelcontextprotocol/ui":{}}}`)
	}
}

func TestAnOlderClientGetsAnIDWithAURL(t *testing.T) {
	r := serve(t, twoTools, onCallOfA(notes(mcptest.Modern), func(r *mcptest.Request) {
		r.Reply(`{"resultType":"input_required","inputRequests":{"k":{"method":"elicitation/create","params":{"mode":"url","url":"https://example.com"}}}}`)
	}))
	client := r.overLines(t)
	client.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{"elicitation":{"url":{}}}}}`)
	client.next()
	client.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"a"}}`)
	holds(t, client.next(), `"url":"https://example.com","elicitationId":"`)
}

func TestAnEmptyCursorIsFollowedUnlessItMeansTheEnd(t *testing.T) {
	const a, b = `{"tools":[{"name":"a"}],"nextCursor":""}`, `{"tools":[{"name":"b"}]}`
	for second, want := range map[string]string{b: "a b", a: "a", "": "a"} {
		upstream := &mcptest.Server{Kind: mcptest.ModernJSON, Handle: func(r *mcptest.Request) bool {
			switch {
			case r.Method != "tools/list":
				return false
			case !strings.Contains(r.Body, `"cursor":""`):
				r.Reply(a)
			case second == "":
				r.Refuse(-32602, "no such cursor")
			default:
				r.Reply(second)
			}
			return true
		}}
		equal(t, serve(t, twoTools, upstream.ServeHTTP).listedTools(), want+" mcp_beaver_info")
	}
}

func TestAnUpstreamMaySendABatch(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		r := serve(t, twoTools, onCallOfA(upstream, func(r *mcptest.Request) {
			first := `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":"hm"}},`
			if upstream.Kind == mcptest.ModernJSON {
				first = ""
			}
			r.Send(fmt.Sprintf(`[%s{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"done"}]}}]`, first, r.ID))
		}))
		equal(t, r.succeeds("a", `{}`).text(), "done")
	})
}

// Whatever an upstream sends during a call, a client of either era gets valid JSON-RPC, and one response.
func FuzzProxiedMessages(f *testing.F) {
	f.Add(uint8(0), `"level":"error","a":1,"a":"\ud800"`, int16(0), `"structuredContent":[],"_meta":{"k":1},"isError":true`)
	f.Add(uint8(1), `"progress":1`, int16(-32021), `"a":[]`)
	f.Add(uint8(2), ``, int16(0), `"resultType":"input_required","requestState":"s","inputRequests":{"k":{},"k":1}`)
	methods := []string{`"notifications/message"`, `"notifications/progress"`, `"ping"`, `"elicitation/create","id":"q"`}
	var script atomic.Pointer[[2]string]
	r := serve(f, twoTools, onCallOfA(notes(mcptest.Modern), func(r *mcptest.Request) {
		r.Send(script.Load()[0])
		r.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, r.ID, script.Load()[1]))
	}))
	f.Fuzz(func(t *testing.T, method uint8, params string, code int16, members string) {
		if !json.Valid([]byte("{"+params+"}")) || !json.Valid([]byte("{"+members+"}")) {
			return // The client's own target has those. Here each would cost a pause, and a new listing.
		}
		ending := `"result":{` + members + `}`
		if code < 0 {
			ending = fmt.Sprintf(`"error":{"code":%d,"message":"no","data":{%s}}`, code, members)
		}
		script.Store(&[2]string{`{"jsonrpc":"2.0","method":` + methods[int(method)%len(methods)] + `,"params":{` + params + `}}`, ending})
		for version, meta := range map[string]string{
			"2025-11-25": ``,
			"2026-07-28": `,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/logLevel":"info"`,
		} {
			request := httptest.NewRequest(http.MethodPost, "http://localhost/mcp",
				strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","_meta":{"progressToken":"p"`+meta+`}}}`))
			request.Header = http.Header{
				"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "Mcp-Protocol-Version": {version}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"a"},
			}
			recorder := httptest.NewRecorder()
			r.worker.ServeHTTP(recorder, request)
			equal(t, strings.Join(responses(t, recorder.Body.Bytes()), " "), "1")
		}
		r.take()
	})
}
