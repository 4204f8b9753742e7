package main

import "github.com/mcp-beaver/mcp-beaver/cmd/internal/component"

// The proxies front one and the same MCP server.
func init() {
	things := handWritten("mcp-upstream")
	scenarios = append(scenarios,
		scenario{
			name:    "beaver-proxy",
			field:   "mcp proxy",
			servers: []server{things, {program: component.Beaver, args: "serve-upstream ${CONFIG} --http ${ADDR}", config: "proxy.mcp.kdl"}},
			request: callGetThing(structuredResult),
		},
		scenario{
			name:    "go-sdk-proxy",
			field:   "mcp proxy",
			peer:    true,
			servers: []server{things, handWritten("go-sdk-proxy")},
			request: callGetThing(structuredResult),
		},
	)
}
