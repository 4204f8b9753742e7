package main

import (
	"fmt"
	"slices"
)

// A request is sent over and over. In path and body, ${THING} names the payload,
// ${PAYLOAD} is the payload itself, and ${ID} is a number that differs in every call.
type request struct {
	method, path, body string
	headers            string // whole lines
	dial               dialer // nil for plain HTTP
	check              check
}

const (
	legacyHeader = "Mcp-Protocol-Version: 2025-06-18\r\n"
	modernMeta   = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"beaver-bench","version":"1"}}`
)

var (
	listTools = rpc("tools/list", "{}", listedTools)
	upload    = rpc("tools/call", `{"name":"create_thing","arguments":{"page":${PAYLOAD}}}`, receipt)

	overAPI = request{method: "POST", path: "/api/get_thing", body: `{"id":"${THING}"}`, check: func(reply, payload []byte) error {
		return coveredResult(slices.Concat([]byte(`{"result":`), reply, []byte("}")), payload)
	}}
)

func rpc(method, params string, check check) request {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":${ID},"method":%q,"params":%s}`, method, params)
	return request{method: "POST", path: "/mcp", headers: legacyHeader, body: body, check: check}
}

func callTool(name string, check check) request {
	return rpc("tools/call", fmt.Sprintf(`{"name":%q,"arguments":{"id":"${THING}"}}`, name), check)
}

func callModernTool(check check) request {
	r := rpc("tools/call", `{"name":"get_thing","arguments":{"id":"${THING}"},`+modernMeta+`}`, check)
	r.headers = "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: get_thing\r\n"
	return r
}

func (r request) at(path string) request {
	r.path = path
	return r
}

func (r request) over(dial dialer) request {
	r.dial = dial
	return r
}

// overHTTP spells the request for a server.
func (r request) overHTTP(to *target) []byte {
	if to.token != "" {
		r.headers += "Authorization: Bearer " + to.token + "\r\n"
	}
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\n"+
		"Host: %s\r\n"+
		"Accept: application/json, text/event-stream\r\n"+
		"Content-Type: application/json\r\n"+
		"%sContent-Length: %d\r\n\r\n%s", r.method, r.path, to.addr, r.headers, len(r.body), r.body)
}
