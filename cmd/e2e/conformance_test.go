//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

var (
	conformanceSuite    = component.NpmPackage("@modelcontextprotocol/conformance", "0.2.0-alpha.12", "dist/index.js")
	conformanceUpstream = component.Go(".", "github.com/modelcontextprotocol/go-sdk/conformance/everything-server", "everything-server")
)

func TestConformanceThroughTheProxy(t *testing.T) {
	t.Parallel()
	for _, era := range []struct {
		version   string
		stateless bool
		scenarios int
	}{{"2026-07-28", true, 37}, {"2025-11-25", false, 30}} {
		t.Run(era.version+" on one process", func(t *testing.T) {
			addr := freeAddr(t)
			cmd := component.Beaver.Command(t.Context(), "serve-upstream", startEverything(t, era.stateless), "--http", addr)
			start(t, "the proxy", cmd, component.Answers("http://"+addr+"/readyz"))
			conforms(t, "http://"+addr+"/mcp", era.version, era.scenarios)
		})
		t.Run(era.version+" on two workers", func(t *testing.T) {
			f := startFleet(t)
			run(t, f.beaverctl(t, "push", startEverything(t, era.stateless), "--public"))
			conforms(t, "http://"+f.balancer+"/servers/everything/mcp", era.version, era.scenarios)
		})
	}
}

// startEverything starts the SDK's server of fixtures, and returns a guardfile for it.
func startEverything(t *testing.T, stateless bool) string {
	t.Helper()
	addr := freeAddr(t)
	start(t, "everything-server", conformanceUpstream.Command(t.Context(), "-http", addr, fmt.Sprint("-stateless=", stateless)), component.Listens(addr))
	template, err := os.ReadFile("testdata/everything.mcp.kdl")
	path := filepath.Join(t.TempDir(), "everything.mcp.kdl")
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(template), "UPSTREAM", "http://"+addr+"/mcp", 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func conforms(t *testing.T, url, version string, scenarios int) {
	t.Helper()
	suite, err := conformanceSuite()
	if err != nil {
		t.Fatal(err)
	}
	output, err := component.Node24.Command(t.Context(), suite, "server", "--url", url, "--requirements", version).CombinedOutput()
	_, summary, _ := strings.Cut(string(output), "=== SUMMARY ===")
	// The scenarios that are not scored are listed twice, the second time indented.
	passed := strings.Count(summary, "\n✓ ") - strings.Count(summary, "\n  ✓ ")
	if err != nil || passed != scenarios {
		t.Fatalf("%d of %d scored scenarios passed (%v):\n%s", passed, scenarios, err, output[max(len(output)-6000, 0):])
	}
}
