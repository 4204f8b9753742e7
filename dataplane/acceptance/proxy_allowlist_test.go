package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func TestAProxyPassesOnlyWhatItAllows(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		r := serve(t, twoTools, upstream.ServeHTTP)
		equal(t, r.listedTools(), "a b mcp_beaver_info")
		holds(t, r.rpc("tools/list", `{}`).body, mcptest.Tool("a", "x", "owner"))
		for _, name := range []string{"c", "A", "a "} {
			holds(t, r.rpc("tools/call", `{"name":"`+name+`"}`).body, `"isError":true`)
		}
		r.fails("a", `{"y":1}`, 400, `"y"`)
		r.fails("a", `{"x":1,"x":2}`, 400, "twice")
		lacks(t, r.rpc("resources/read", `{"uri":"file:///x"}`).body+r.rpc("prompts/get", `{"name":"p"}`).body, `"result"`)
		equal(t, len(upstream.Received("tools/call"))+len(upstream.Received("resources/read"))+len(upstream.Received("prompts/get")), 0)

		r.succeeds("a", `{}`)
		r.load(fronting(`can "b"`))
		holds(t, r.rpc("tools/call", `{"name":"a"}`).body, `"isError":true`)
		equal(t, len(upstream.Received("tools/call")), 1)
		equal(t, upstream.Sessions(), 1)
	})
}

func TestAProxyKeepsEveryByte(t *testing.T) {
	const (
		arguments = `{"x":[9007199254740993,1.0e+2,"\u003c\/é",{"z":1,"a":null}]}`
		members   = `"structuredContent":{"z":9007199254740993, "a":1.10,"a":"\ud83e\uddab<\u003c"},"content":[{"type":"hologram"}],"novel":[]`
	)
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		r := serve(t, twoTools, onCallOfA(upstream, func(r *mcptest.Request) {
			r.Reply(`{` + members + `,"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"hidden"},"mine":1.0}}`)
		}))
		equal(t, r.succeeds("a", arguments).body, `{`+members+`,"_meta":{"mine":1.0}}`)
		equal(t, string(upstream.Received("tools/call")[0].Params.Arguments), arguments)
		equal(t, r.rpc("tools/call", `{"name":"a"}`).body, `{"jsonrpc":"2.0","id":1,"result":{`+members+`,"_meta":{"mine":1.0}}}`)
		modern := r.modern("tools/call", "a", `"name":"a",`).body
		holds(t, modern, members, `"mine":1.0`)
		lacks(t, modern, "hidden")
		equal(t, strings.Count(modern, "resultType"), 1)
	})
}

func TestAnAllowedToolIsFoundOnAnyPage(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		upstream.Offer(mcptest.Tool("c"), mcptest.Tool("d"), `null`, `{"name":"b","name":"e"}`, mcptest.Tool("a"))
		equal(t, serve(t, twoTools, upstream.ServeHTTP).listedTools(), "a mcp_beaver_info")
	})
}

func TestWhichArgumentsAnUpstreamsSchemaDeclares(t *testing.T) {
	for schema, want := range map[string]string{
		`"type":"object"`:                                   "x y",
		`"additionalProperties":false`:                      "",
		`"properties":{}`:                                   "",
		`"properties":{"x":{}}`:                             "x",
		`"properties":{"x":{}},"additionalProperties":{}`:   "x y",
		`"oneOf":[{"properties":{"y":{}}},{"required":[]}]`: "y",
		`"$ref":"#/$defs/a~1b","$defs":{"a/b":{"properties":{"x":{}},"allOf":[{"$ref":"#/$defs/a~1b"}]}}`: "x",
	} {
		r := serve(t, twoTools, notes(mcptest.Modern).Offer(`{"name":"a","inputSchema":{`+schema+`}}`).ServeHTTP)
		var passed []string
		for _, name := range []string{"x", "y"} {
			if !r.call("a", `{"`+name+`":1}`).IsError {
				passed = append(passed, name)
			}
		}
		equal(t, schema+" "+strings.Join(passed, " "), schema+" "+want)
	}
}

func TestRestrictBindsAProxiedTool(t *testing.T) {
	upstream := notes(mcptest.Modern).Offer(mcptest.Tool("a", "owner"), mcptest.Tool("b"), `{"name":"open","inputSchema":{}}`)
	r := serve(t, fronting(`can "a"; can "b"; can "open"; restrict owner matches "acme-*"`), upstream.ServeHTTP)
	for _, arguments := range []string{`{}`, `{"owner":null}`, `{"owner":"evil"}`, `{"owner":["acme-1","evil"]}`, `{"owner":{"a":"acme-1"}}`, `{"\u006fwner":"evil"}`} {
		r.fails("a", arguments, 403, "acme-*")
	}
	r.fails("open", `{"owner":"evil"}`, 403, "acme-*")
	r.fails("open", `{"Owner":"evil"}`, 400, `write it as "owner"`)
	equal(t, len(upstream.Received("tools/call")), 0)
	r.succeeds("a", `{"owner":"acme-1"}`)
	r.succeeds("b", `{}`)

	r.load(fronting(`can "a"; can "b"; restrict ownr matches "acme-*"`))
	r.fails("a", `{"owner":"evil"}`, 503, "`restrict ownr` names an argument that none of them has")
}

func TestPinFixesAProxiedArgument(t *testing.T) {
	upstream := notes(mcptest.Legacy)
	r := serve(t, twoTools+`pin "a" { argument "owner" literal "acme" }; pin "b" { argument "ownr" literal "acme" }`, upstream.ServeHTTP)
	lacks(t, r.fails("a", `{"owner":"evil"}`, 403, "fixed").body, "acme")
	r.fails("b", `{}`, 503, `no argument "ownr" to pin`)
	equal(t, len(upstream.Received("tools/call")), 0)
	for _, arguments := range []string{`{}`, `{"owner":null}`, `{"owner":"acme"}`} {
		equal(t, string(r.succeeds("a", arguments).StructuredContent), `{"owner":"acme"}`)
	}
}

func TestResourcesAndPromptsPassByName(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		answers := map[string]string{
			"resources/list":           `{"resources":[{"uri":"file:///pub/a"},{"uri":"file:///hidden"},{"uri":"ui://w"}]}`,
			"resources/templates/list": `{"resourceTemplates":[{"uriTemplate":"file:///pub/{n}"},{"uriTemplate":"file:///{hidden}"}]}`,
			"resources/read":           `{"contents":[{"text":"passed"}]}`,
			"prompts/list":             `{"prompts":[{"name":"hidden"},{"name":"p"}]}`,
			"prompts/get":              `{"messages":["passed"]}`,
			"completion/complete":      `{"completion":{"values":["passed"]}}`,
		}
		upstream.Handle = func(r *mcptest.Request) bool {
			if answers[r.Method] != "" {
				r.Reply(answers[r.Method])
			}
			return answers[r.Method] != ""
		}
		r := serve(t, fronting(`can-read "file:///pub/*" "ui://w"; can-prompt "p"`), upstream.ServeHTTP)
		lists := r.rpc("resources/list", `{}`).body + r.rpc("resources/templates/list", `{}`).body + r.rpc("prompts/list", `{}`).body
		holds(t, lists, `[{"uri":"file:///pub/a"},{"uri":"ui://w"}]`, `[{"uriTemplate":"file:///pub/{n}"}]`, `[{"name":"p"}]`)

		passes := func(method, params string) bool { return strings.Contains(r.rpc(method, params).body, "passed") }
		for uri, want := range map[string]bool{
			"file:///pub/a/b.txt": true, "ui://w": true, "ui://w2": false, "file:///public": false, "": false,
			"file:///pub/../x": false, "file:///pub/%2e%2e/x": false, "file:///pub/..?x": false, "file:///pub/.\t./x": false, `file:///pub/..\x`: false,
		} {
			if passes("resources/read", fmt.Sprintf(`{"uri":%q}`, uri)) != want {
				t.Errorf("passing %q is not %v", uri, want)
			}
		}
		equal(t, len(upstream.Received("resources/read")), 2)
		equal(t, passes("prompts/get", `{"name":"p"}`), true)
		equal(t, passes("prompts/get", `{"name":"hidden"}`), false)
		equal(t, passes("completion/complete", `{"ref":{"type":"ref/resource","uri":"file:///{hidden}","name":"p"},"argument":{}}`), false)
		equal(t, passes("completion/complete", `{"ref":{"type":"ref/prompt","name":"p","uri":"file:///{hidden}"},"argument":{}}`), true)
		lacks(t, upstream.Received("completion/complete")[0].Body, "hidden")
		holds(t, r.rpc("resources/subscribe", `{"uri":"ui://w"}`).body, "does not announce")
		holds(t, r.rpc("resources/subscribe", `{"uri":"file:///hidden"}`).body, `"error"`)
	})
}

func TestAModernUpstreamGetsItsMirroredHeaders(t *testing.T) {
	upstream := notes(mcptest.Modern).Offer(`{"name":"a","inputSchema":{"properties":{"x":{"type":"string","x-mcp-header":"Region"}}}}`)
	serve(t, twoTools, upstream.ServeHTTP).succeeds("a", `{"x":"a\r\nb"}`, "Mcp-Param-Other", "1", "Authorization", "Bearer mine")
	header := upstream.Received("tools/call")[0].HTTP.Header
	equal(t, header.Get("Mcp-Name")+" "+header.Get("Mcp-Param-Region"), "a =?base64?YQ0KYg==?=")
	equal(t, header.Get("Mcp-Param-Other")+header.Get("Authorization"), "")
}
