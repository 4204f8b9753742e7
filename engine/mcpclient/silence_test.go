package mcpclient

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func TestAnUpstreamThatHangsIsCalledSilent(t *testing.T) {
	for _, method := range []string{"server/discover", "tools/list"} {
		synctest.Test(t, func(t *testing.T) {
			u := upstreamOf(t, &mcptest.Server{Kind: mcptest.ModernJSON, Handle: func(r *mcptest.Request) bool {
				hangs := r.Method == method || r.Method == "initialize"
				if hangs {
					<-r.HTTP.Context().Done()
				}
				return hangs
			}})
			if state, _ := u.Await(t.Context()); !errors.Is(state.Err, ErrSilent) {
				t.Errorf("hanging at %s gave %v", method, state.Err)
			}
		})
	}
}
