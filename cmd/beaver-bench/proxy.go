package main

import "github.com/mcp-beaver/mcp-beaver/cmd/internal/component"

// The proxies front Beaver's own server, because it leaves them the most of the machine.
func init() {
	things := server{program: component.Beaver, args: "serve ${CONFIG} --http ${ADDR}", config: "things.mcp.kdl"}
	scenarios = append(scenarios,
		scenario{
			name:    "beaver-proxy",
			servers: []server{things, {program: component.Beaver, args: "serve-upstream ${CONFIG} --http ${ADDR}", config: "proxy.mcp.kdl"}},
			request: callGetThing(coveredResult),
		},
		scenario{
			name:    "go-sdk-proxy",
			peer:    true,
			servers: []server{things, handWritten("go-sdk-proxy")},
			request: callGetThing(coveredResult),
		},
	)
}
