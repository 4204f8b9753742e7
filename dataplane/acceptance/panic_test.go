package acceptance

import (
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// brokenVault panics in the middle of a call.
type brokenVault struct{ pipeline.Fleet }

func (brokenVault) Secret(string, string) (string, error) { panic("inner detail") }

func TestAPanicInACallCostsOnlyThatCall(t *testing.T) {
	r := serve(t, `pin "get_y" { query "key" vault "KEY" }; `+wrap(`can get x { path "/x" }; can get y { path "/y" }`), ok,
		configured(func(c *dataplane.Config) { c.Fleet = brokenVault{} }))
	overMCP := r.rpc("tools/call", `{"name":"get_y"}`).body
	holds(t, overMCP, `"isError":true`)
	lacks(t, overMCP+r.fails("get_y", `{}`, 500, "its log has the cause").body, "inner detail")
	holds(t, r.logged(), `"outcome":"handler_error"`, "panic: inner detail")
	r.none()
	r.succeeds("get_x", `{}`)
}

func TestAPanicAroundACallCostsOnlyThatRequest(t *testing.T) {
	r := serve(t, getX, ok, configured(func(c *dataplane.Config) {
		c.Observe = func(event pipeline.Event) {
			if event.Tool == "mcp_beaver_info" {
				panic("inner detail")
			}
		}
	}))
	answer := r.rpc("tools/call", `{"name":"mcp_beaver_info"}`).body
	holds(t, answer, `"id":1,"error":{"code":-32603`)
	lacks(t, answer, "inner detail")
	holds(t, r.logged(), `"msg":"panic"`, "inner detail")
	r.succeeds("get_x", `{}`)
}
