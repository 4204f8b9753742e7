//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// Retries are off, so that the balancer cannot hide a worker's failure.
const balancerDirectives = `
	upstream workers { server %s; server %s; }
	server {
		listen %s;
		location / {
			proxy_pass http://workers;
			proxy_http_version 1.1;
			proxy_set_header Host $http_host;
			proxy_next_upstream off;
			proxy_buffering off;
		}
	}`

// A fleet is a control plane, and two workers behind round-robin nginx.
type fleet struct {
	data               string
	grpcAddr, httpAddr string
	control            *component.Process
	workerEnv          []string
	workers            []worker
	balancer           string
}

type worker struct {
	*component.Process
	addr string
}

func startFleet(t *testing.T, workerEnv ...string) *fleet {
	t.Helper()
	f := &fleet{data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t), balancer: freeAddr(t), workerEnv: workerEnv}
	f.startControl(t)
	f.workers = []worker{f.startWorker(t), f.startWorker(t)}

	directives := fmt.Sprintf(balancerDirectives, f.workers[0].addr, f.workers[1].addr, f.balancer)
	nginx, err := component.StartNginx(t.Context(), t.TempDir(), f.balancer, directives)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "nginx", nginx)
	return f
}

// startControl also restarts the control plane, on the same data and addresses.
func (f *fleet) startControl(t *testing.T) {
	t.Helper()
	cmd := component.Beaver.Command(t.Context(), "control", "--data", f.data, "--grpc", f.grpcAddr, "--http", f.httpAddr)
	f.control = start(t, "the control plane", cmd, component.Listens(f.grpcAddr))
}

func (f *fleet) startWorker(t *testing.T) worker {
	t.Helper()
	addr := freeAddr(t)
	cmd := component.Beaver.Command(t.Context(), "worker",
		"--control", f.grpcAddr, "--token-file", filepath.Join(f.data, "worker.token"), "--http", addr)
	cmd.Env = append(cmd.Env, f.workerEnv...)
	return worker{start(t, "worker "+addr, cmd, component.Answers("http://"+addr+"/readyz")), addr}
}

func (f *fleet) adminTokenFile() string { return filepath.Join(f.data, "admin.token") }

// beaverctl prepares a command of the fleet's administrator.
func (f *fleet) beaverctl(t *testing.T, args ...string) *exec.Cmd {
	return component.Beaverctl.Command(t.Context(), append(args, "--control", f.grpcAddr, "--token-file", f.adminTokenFile())...)
}

// grpcurl prepares a call of the admin API, with the admin token.
func (f *fleet) grpcurl(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	token, err := os.ReadFile(f.adminTokenFile())
	if err != nil {
		t.Fatal(err)
	}
	flags := []string{"-plaintext", "-H", "Authorization: Bearer " + strings.TrimSpace(string(token))}
	return component.Grpcurl.Command(t.Context(), append(flags, args...)...)
}

// A pushedServer is a server on a fleet, with a caller token that opens it.
type pushedServer struct{ name, token string }

// push pushes the first revision of a server, which must come out with that name.
func (f *fleet) push(t *testing.T, file, name string) pushedServer {
	t.Helper()
	run(t, f.beaverctl(t, "push", file))
	return pushedServer{name, run(t, f.beaverctl(t, "token", "create", "e2e", "--subject", "server:"+name))}
}

// at returns the server's endpoint on a worker or on the balancer.
func (s pushedServer) at(addr string) target {
	return target{URL: "http://" + addr + "/servers/" + s.name + "/mcp", Token: s.token}
}
