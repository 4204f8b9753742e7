//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// unrulyFleet is one worker, with a server for each kind of unruly upstream. Agents reach
// them all, and a command too.
type unrulyFleet struct {
	*fleet
	*unruly
	worker  worker
	servers map[string]toolAPI
}

func startUnrulyFleet(t *testing.T, env []string, flags ...string) *unrulyFleet {
	u := startUnruly(t)
	f := &unrulyFleet{unruly: u, servers: map[string]toolAPI{}, fleet: &fleet{
		data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t), balancer: freeAddr(t),
		controlEnv: env, workerEnv: append(env, u.trust), workerArgs: append(flags, "--allow-commands", "--drain-delay", "0"),
	}}
	f.startControl(t)
	f.worker = f.startWorker(t)
	f.workers = []worker{f.worker}
	for name, guardfile := range u.guardfiles() {
		server := f.push(t, writeFile(t, filepath.Join(t.TempDir(), name+".mcp.kdl"), guardfile), name)
		f.servers[name] = toolAPI{"http://" + f.worker.addr + "/servers/" + name, server.token}
	}
	self, err := os.Executable()
	config := t.TempDir()
	if err != nil || os.Mkdir(filepath.Join(config, "agents"), 0o700) != nil {
		t.Fatal("the config cannot be written", err)
	}
	writeFile(t, filepath.Join(config, "config.yaml"), fmt.Sprintf(`
org: acme
mcp:
  web: {url: %q}
  command: {command: %[2]q, args: [%[3]s]}
  hasty: {command: %[2]q, args: [%[3]s], timeout: 1}`, u.plain.URL+"/events", self, actUnruly))
	for _, agent := range []string{"busy", "calm"} {
		writeFile(t, filepath.Join(config, "agents", agent+".md"), "---\ntools: [web/*, command/*, hasty/*, rest/*]\n---\n")
	}
	run(t, f.beaverctl(t, "push", config))
	return f
}

func (f *unrulyFleet) apis(t *testing.T) map[string]door {
	doors := map[string]door{}
	for name, server := range f.servers {
		doors[name] = server.api(t.Context(), "")
	}
	return doors
}

func serveGuardfile(t *testing.T, guardfile string, env []string, flags ...string) (toolAPI, *component.Process) {
	addr, path := freeAddr(t), writeFile(t, filepath.Join(t.TempDir(), "unruly.mcp.kdl"), guardfile)
	cmd := component.Beaver.Command(t.Context(), append([]string{"serve", path, "--http", addr}, flags...)...)
	cmd.Env = append(cmd.Env, env...)
	return toolAPI{url: "http://" + addr}, start(t, "serve", cmd, component.Answers("http://"+addr+"/healthz"))
}

func (u *unruly) serve(t *testing.T, name string, env []string, flags ...string) (toolAPI, *component.Process) {
	return serveGuardfile(t, u.guardfiles()[name], env, flags...)
}
