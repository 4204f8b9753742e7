//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const exampleManifest = "../../examples/gitea/vurb.yaml"

// inspect has MCP Inspector make one request of a server, which its first arguments name.
func inspect[Reply any](t *testing.T, server []string, request ...string) (reply Reply) {
	t.Helper()
	inspector := component.Inspector(t.Context(), slices.Concat(server, request)...)
	inspector.Env = append(inspector.Env, "HOME="+t.TempDir())
	if out := run(t, inspector); json.Unmarshal([]byte(out), &reply) != nil {
		t.Fatalf("the inspector printed %.2000s", out)
	}
	return reply
}

func textOf(t *testing.T, result *mcp.CallToolResult) string {
	t.Helper()
	if len(result.Content) == 1 && !result.IsError {
		if text, ok := result.Content[0].(*mcp.TextContent); ok {
			return text.Text
		}
	}
	whole, _ := json.Marshal(result)
	t.Fatalf("got %.2000s, want one text", whole)
	return ""
}

func TestManifestWorksIssuesThroughTheInspector(t *testing.T) {
	t.Parallel()
	forge := startForge(t)
	beaver, err := component.Beaver()
	if err != nil {
		t.Fatal(err)
	}
	manifest, _ := filepath.Abs(exampleManifest)
	addr := freeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	dev := component.Beaver.Command(t.Context(), "yaml", "dev", manifest, "--transport", "http", "--port", port)
	dev.Env = append(dev.Env, forge.env()...)
	start(t, "yaml dev", dev, component.Answers("http://"+addr+"/healthz"))

	for transport, server := range map[string][]string{
		"stdio": {beaver, "yaml", "dev", manifest, "-e", forge.env()[0], "-e", forge.env()[1]},
		"http":  {"http://" + addr + "/mcp", "--protocol-era", "modern"},
	} {
		t.Run(transport, func(t *testing.T) {
			title := "Opened over " + transport
			use := func(tool string, arguments ...string) string {
				request := []string{"--method", "tools/call", "--tool-name", tool, "--tool-arg", "owner=acme", "repo=widgets"}
				return textOf(t, inspect[*mcp.CallToolResult](t, server, append(request, arguments...)...))
			}
			var opened, stored issue
			if err := json.Unmarshal([]byte(use("open_issue", "title="+title)), &opened); err != nil {
				t.Fatal(err)
			}
			if state := use("close_issue", fmt.Sprint("number=", opened.Number)); state != "closed" {
				t.Errorf("closing gave %q", state)
			}
			forge.request(t, http.MethodGet, fmt.Sprint("/repos/acme/widgets/issues/", opened.Number), "", &stored)
			if stored.Title != title || stored.State != "closed" {
				t.Errorf("Gitea has %+v", stored)
			}
			read := inspect[mcp.ReadResourceResult](t, server, "--method", "resources/read", "--uri", fmt.Sprint("gitea://acme/widgets/issues/", opened.Number))
			if text := read.Contents[0].Text; !strings.Contains(text, title) || !strings.Contains(text, `"email": "[REDACTED]"`) || strings.Contains(text, "@") {
				t.Errorf("the resource is %s", text)
			}
		})
	}

	t.Run("pushed", func(t *testing.T) {
		// One secret is in the worker's environment, and the other in the vault.
		fleet := startFleetOf(t, 1, forge.env()[0], "FORGEJO_TOKEN=")
		put := fleet.beaverctl(t, "vault", "put", "FORGEJO_TOKEN")
		put.Stdin = strings.NewReader(forge.Token)
		run(t, put)
		session := goModern.connect(t, fleet.push(t, exampleManifest, "gitea-issues").at(fleet.balancer))
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_issues", Arguments: args{"owner": "acme", "repo": "widgets"}})
		if err != nil {
			t.Fatal(err)
		}
		if text := textOf(t, result); !strings.Contains(text, firstIssueTitle) || !strings.Contains(text, `"author": `) || strings.Contains(text, "Opened over") {
			t.Errorf("the open issues are %s", text)
		}
	})
}
