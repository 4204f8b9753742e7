//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// All else is as nginx has it by default. So it buffers replies, and tries another
// worker only for a POST that it could not send: it cannot hide a worker's failure.
// Under /pooled/ it keeps its connections to workers open.
const balancerDirectives = `
	upstream workers { %[1]s }
	upstream pooled { %[1]s keepalive 8; }
	server {
		listen %[2]s;
		proxy_http_version 1.1;
		proxy_set_header Host $http_host;
		location / { proxy_pass http://workers; }
		location /pooled/ { proxy_pass http://pooled/; proxy_set_header Connection ""; }
	}`

// A fleet is a control plane, and workers behind round-robin nginx.
type fleet struct {
	data               string
	grpcAddr, httpAddr string
	control            *component.Process
	controlArgs        []string
	controlEnv         []string
	workerEnv          []string
	workerArgs         []string
	workers            []worker
	balancer           string
}

type worker struct {
	*component.Process
	addr string
}

func startFleet(t *testing.T, workerEnv ...string) *fleet {
	t.Helper()
	return startFleetOf(t, 2, workerEnv...)
}

func startFleetOf(t *testing.T, workers int, workerEnv ...string) *fleet {
	t.Helper()
	f := &fleet{data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t), balancer: freeAddr(t), workerEnv: workerEnv}
	f.startControl(t)
	var servers strings.Builder
	for i := range workers {
		f.workers = append(f.workers, f.startWorker(t))
		fmt.Fprintf(&servers, "server %s fail_timeout=1s; ", f.workers[i].addr)
	}

	directives := fmt.Sprintf(balancerDirectives, &servers, f.balancer)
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
	cmd.Args, cmd.Env = append(cmd.Args, f.controlArgs...), append(cmd.Env, f.controlEnv...)
	f.control = start(t, "the control plane", cmd, component.Listens(f.grpcAddr))
}

func (f *fleet) startWorker(t *testing.T) worker {
	t.Helper()
	return f.startWorkerAt(t, freeAddr(t))
}

func (f *fleet) startWorkerAt(t *testing.T, addr string) worker {
	t.Helper()
	cmd := component.Beaver.Command(t.Context(), "worker", "--public-url", "http://"+f.balancer,
		"--control", f.grpcAddr, "--token-file", filepath.Join(f.data, "worker.token"), "--http", addr)
	cmd.Args, cmd.Env = append(cmd.Args, f.workerArgs...), append(cmd.Env, f.workerEnv...)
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

// adminClient is quicker than beaverctl, for tests that make many changes.
func (f *fleet) adminClient(t *testing.T) beaverv1.AdminServiceClient {
	t.Helper()
	return beaverv1.NewAdminServiceClient(f.dial(t, f.adminTokenFile()))
}

func (f *fleet) dial(t *testing.T, tokenFile string) *grpc.ClientConn {
	t.Helper()
	conn, err := control.Target{Address: f.grpcAddr, TokenFile: tokenFile}.Dial("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func pushOf(name, guardfile string) *beaverv1.PushRequest {
	return &beaverv1.PushRequest{Sources: &beaverv1.Sources{Entry: &beaverv1.File{Name: name + ".mcp.kdl", Content: []byte(guardfile)}}}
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
