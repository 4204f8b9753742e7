//go:build e2e

package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// There is no container engine here, so this checks the file, and runs only the balancer.
func TestComposeFileHasKnownFlagsAndAWorkingBalancer(t *testing.T) {
	t.Parallel()
	const folder = checkout + "/deploy/compose"
	compose := component.Conda("docker-compose", "docker-compose")
	project := decoded[struct {
		Services map[string]struct{ Command []string }
	}](t, []byte(run(t, compose.Command(t.Context(), "-f", folder+"/compose.yaml", "config", "--format", "json"))))
	for _, service := range []string{"control", "worker"} {
		wantWords(t, run(t, component.Beaver.Command(t.Context(), append(project.Services[service].Command, "--help")...)), "mcp-beaver "+service+" [flags]")
	}

	addr := freeAddr(t)
	config := strings.NewReplacer("worker:8080 resolve", serve(t, example), "listen 8080", "listen "+addr).Replace(string(contentOf(t, folder, "balancer.conf")))
	nginx, err := component.StartNginx(t.Context(), t.TempDir(), addr, config)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "nginx", nginx)
	wantWords(t, strings.Join(toolNames(t, goLegacy.connect(t, target{URL: "http://" + addr + "/sse", SSE: true})), " "), "create_issue")
}

func TestSystemdUnitServesItsInstance(t *testing.T) {
	t.Parallel()
	unit := string(contentOf(t, checkout, "deploy/systemd/mcp-beaver@.service"))
	line := regexp.MustCompile(`(?m)^ExecStart=/usr/local/bin/mcp-beaver (.*)$`).FindStringSubmatch(unit)[1]
	addr := freeAddr(t)
	line = strings.NewReplacer("/etc/mcp-beaver", filepath.Dir(example), "%i", "forgejo-issues", "$OPTIONS", "--http "+addr).Replace(line)
	start(t, "the unit", component.Beaver.Command(t.Context(), strings.Fields(line)...), component.Answers("http://"+addr+"/readyz"))
	described, err := bodyOf(http.Get("http://" + addr + "/admin/describe"))
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, described, `"name":"forgejo-issues"`)
}
