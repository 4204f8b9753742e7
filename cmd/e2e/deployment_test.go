//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A toolAPI is one process's /api for one server. It keeps results as text, so
// that no client rounds a number.
type toolAPI struct{ url, token string }

// post returns the status and the body, and may be called from any goroutine.
func (a toolAPI) post(t *testing.T, tool, arguments string) (status int, body string) {
	t.Helper()
	response, err := httpClient(a.token).Post(a.url+"/api/"+tool, "application/json", strings.NewReader(arguments))
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return response.StatusCode, string(reply)
}

// expect checks a call's status, and that its body holds the text.
func (a toolAPI) expect(t *testing.T, tool, arguments string, wantStatus int, want string) {
	t.Helper()
	if status, body := a.post(t, tool, arguments); status != wantStatus || !strings.Contains(body, want) {
		t.Errorf("%s %s: got %d %.2000s\nwant %d with %s", tool, arguments, status, body, wantStatus, want)
	}
}

// answers waits for a call to get the status.
func (a toolAPI) answers(t *testing.T, tool string, want int) {
	t.Helper()
	eventually(t, func() error {
		if status, body := a.post(t, tool, "{}"); status != want {
			return fmt.Errorf("%s: got %d %s, want %s", tool, status, body, http.StatusText(want))
		}
		return nil
	})
}

// A deployment is two processes that serve one guardfile.
type deployment struct {
	a, b toolAPI
	// logs returns all that its processes have printed.
	logs func() string
}

// eachDeployment runs a test under `serve`, and on pushed workers.
func eachDeployment(t *testing.T, test func(t *testing.T, deploy func(guardfile string, env ...string) deployment)) {
	for name, deploy := range map[string]func(*testing.T, string, []string) deployment{"serve": serveTwice, "fleet": pushToWorkers} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(guardfile string, env ...string) deployment {
				path := filepath.Join(t.TempDir(), "guarded.mcp.kdl")
				if err := os.WriteFile(path, []byte(guardfile), 0o600); err != nil {
					t.Fatal(err)
				}
				return deploy(t, path, env)
			})
		})
	}
}

func serveTwice(t *testing.T, path string, env []string) deployment {
	one := func() (toolAPI, *component.Process) {
		addr := freeAddr(t)
		cmd := component.Beaver.Command(t.Context(), "serve", path, "--http", addr)
		cmd.Env = append(cmd.Env, env...)
		return toolAPI{url: "http://" + addr}, start(t, "serve", cmd, component.Answers("http://"+addr+"/healthz"))
	}
	a, first := one()
	b, second := one()
	return deployment{a, b, func() string { return first.Log() + second.Log() }}
}

func pushToWorkers(t *testing.T, path string, env []string) deployment {
	f := startFleet(t, env...)
	server := f.push(t, path, "guarded")
	api := func(w worker) toolAPI { return toolAPI{"http://" + w.addr + "/servers/guarded", server.token} }
	return deployment{api(f.workers[0]), api(f.workers[1]), func() string { return f.control.Log() + f.workers[0].Log() + f.workers[1].Log() }}
}
