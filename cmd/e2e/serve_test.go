//go:build e2e

package e2e

import (
	"encoding/json"
	"net"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// serve runs `mcp-beaver serve` on a file, and returns its address.
func serve(t *testing.T, file string, env ...string) string {
	t.Helper()
	addr := freeAddr(t)
	cmd := component.Beaver.Command(t.Context(), "serve", file, "--http", addr)
	cmd.Env = append(cmd.Env, env...)
	start(t, "serve", cmd, component.Answers("http://"+addr+"/healthz"))
	return addr
}

func TestServeWorksIssuesWithEveryClient(t *testing.T) {
	t.Parallel()
	forge := startForge(t)
	url := "http://" + serve(t, example, forge.env()...)

	t.Run("streamable", func(t *testing.T) {
		eachClient(t, allClients, target{URL: url + "/mcp"}, forge.workAnIssue)
	})
	t.Run("sse", func(t *testing.T) {
		eachClient(t, legacyClients, target{URL: url + "/sse", SSE: true}, forge.workAnIssue)
	})
}

func TestServeListsToolsToBareCurl(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(serve(t, example))

	curl := component.Curl.Command(t.Context(),
		"-s", "-H", "Content-Type: application/json", "-d", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "localhost:"+port+"/mcp")
	curl.Env = append(curl.Env, "no_proxy=localhost")
	out := run(t, curl)

	var reply struct {
		ID     int
		Result mcp.ListToolsResult
	}
	if err := json.Unmarshal([]byte(out), &reply); err != nil {
		t.Fatalf("curl printed no plain JSON: %v\n%s", err, out)
	}
	if reply.ID != 1 || !slices.Contains(namesOf(reply.Result.Tools), "create_issue") {
		t.Errorf("curl printed %s", out)
	}
}
