package acceptance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// fronting returns a guardfile that holds the rules, for the MCP server at UPSTREAM.
func fronting(rules string) string {
	return "mcp-upstream \"test\" {\nurl \"UPSTREAM/mcp\"\n" + rules + "\n}\n"
}

var twoTools = fronting(`can "a"; can "b"`)

// notes returns a server with the tools a and b, and with c, which no test allows.
func notes(kind mcptest.Kind) *mcptest.Server {
	return (&mcptest.Server{Kind: kind}).Offer(mcptest.Tool("a", "x", "owner"), mcptest.Tool("b", "x"), mcptest.Tool("c"))
}

// forEachUpstream runs a test in front of each kind of server.
func forEachUpstream(t *testing.T, test func(*testing.T, *mcptest.Server)) {
	t.Parallel()
	for _, kind := range mcptest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, notes(kind))
		})
	}
}

// onCallOfA has the server leave the calls of the tool a to handle.
func onCallOfA(upstream *mcptest.Server, handle func(*mcptest.Request)) http.HandlerFunc {
	upstream.Handle = func(r *mcptest.Request) bool {
		mine := r.Method == "tools/call" && r.Params.Name == "a"
		if mine {
			handle(r)
		}
		return mine
	}
	return upstream.ServeHTTP
}

func (r *rig) listedTools() string {
	var answer struct {
		Result struct{ Tools []struct{ Name string } }
	}
	_ = json.Unmarshal([]byte(r.rpc("tools/list", `{}`).body), &answer)
	var names []string
	for _, tool := range answer.Result.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// comesTrue waits for something that has no event of its own.
func comesTrue(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}
