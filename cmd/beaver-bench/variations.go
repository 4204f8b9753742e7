package main

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// These are the row "beaver", each with one thing changed.
func init() {
	serve := func(config string) []server {
		return []server{{program: component.Beaver, args: "serve ${CONFIG} --http ${ADDR}", config: config}}
	}
	cached := callGetThing(coveredResult)
	cached.body = strings.Replace(cached.body, "get_thing", "view_thing", 1)
	overAPI := request{method: "POST", path: "/api/get_thing", body: `{"id":"${THING}"}`, check: func(reply, payload []byte) error {
		return coveredResult(slices.Concat([]byte(`{"result":`), reply, []byte("}")), payload)
	}}
	scenarios = append(scenarios,
		scenario{name: "beaver-api", servers: serve("things.mcp.kdl"), request: overAPI},
		scenario{name: "beaver-beside-controls", servers: serve("controls.mcp.kdl"), request: callGetThing(coveredResult)},
		scenario{name: "beaver-cache-hit", servers: serve("controls.mcp.kdl"), request: cached},
	)
}
