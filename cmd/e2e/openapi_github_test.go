//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
)

const (
	githubOperations = 1234
	// No tool is called, but nothing here should even name the real API.
	nowhere = "http://127.0.0.1:1"

	tenGrants = `wrap github {
		spec github.json
		base-url "` + nowhere + `"
		auth none
		can get repo; can list repo-issue; can get issue; can create issue; can edit issue
		can comment issue; can list pull; can create pull; can get content; can create release
	}`
)

// githubDocument links the document into a new folder.
func githubDocument(tb testing.TB) string {
	tb.Helper()
	installed, err := component.GitHubDocument()
	if err != nil {
		tb.Fatal(err)
	}
	path := filepath.Join(tb.TempDir(), "github.json")
	if err := os.Symlink(installed, path); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestGitHubDocumentBecomesPortableTools(t *testing.T) {
	t.Parallel()
	document := githubDocument(t)
	guardfile := run(t, component.Beaver.Command(t.Context(), "init", document, "--method", "all", "--base-url", nowhere, "-o", "-"))
	leftOut := regexp.MustCompile(`// (.*)\n *// Left out, since (.+)`).FindAllString(guardfile, -1)
	t.Logf("left out: %q", leftOut)

	addr := serve(t, writeFile(t, filepath.Join(filepath.Dir(document), "github.mcp.kdl"), guardfile+"\nserver-info disabled"))
	inspector := component.Inspector(t.Context(), "http://"+addr+"/mcp", "--method", "tools/list", "--strict")
	inspector.Env = append(inspector.Env, "HOME="+t.TempDir())
	var findings bytes.Buffer
	inspector.Stderr = &findings
	out, err := inspector.Output()
	if err != nil || strings.Contains(findings.String(), "Path: inputSchema") {
		t.Fatalf("the inspector ended with %v:\n%.4000s", err, &findings)
	}
	var list mcp.ListToolsResult
	if err := json.Unmarshal(out, &list); err != nil {
		t.Fatal(err)
	}
	if len(list.Tools)+len(leftOut) != githubOperations || len(leftOut)*100 > githubOperations {
		t.Errorf("of %d operations, %d are tools and %d are left out with a reason", githubOperations, len(list.Tools), len(leftOut))
	}
	portable := regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)
	for _, tool := range list.Tools {
		if !portable.MatchString(tool.Name) {
			t.Errorf("hosts may refuse the name %q", tool.Name)
		}
	}
}

// A worker is sent the encoded policy and nothing else.
func TestTenGitHubGrantsLeaveTheDocumentBehind(t *testing.T) {
	t.Parallel()
	result, err := compile.File(writeFile(t, filepath.Join(filepath.Dir(githubDocument(t)), "ten.mcp.kdl"), tenGrants), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := ir.Encode(result.Policy)
	if tools := len(result.Policy.GetTools()); err != nil || tools != 11 || len(encoded) > 64<<10 {
		t.Errorf("the policy has %d tools in %d bytes: %v", tools, len(encoded), err)
	}
}

func BenchmarkTenGitHubGrants(b *testing.B) {
	path := filepath.Join(filepath.Dir(githubDocument(b)), "ten.mcp.kdl")
	if err := os.WriteFile(path, []byte(tenGrants), 0o644); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := compile.File(path, compile.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
