package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"google.golang.org/grpc"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// A deployment is a control plane in a process of its own.
type deployment struct {
	dir, addr string
	process   *component.Process
	admin     beaverv1.AdminServiceClient
	conns     []*grpc.ClientConn
}

// inDeployment runs a benchmark on a new, empty deployment.
func inDeployment(ctx context.Context, run func(*deployment) error) error {
	dir, err := os.MkdirTemp("", "beaver-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // A leftover temporary folder spoils no result.
	d, err := startDeployment(ctx, dir)
	if err != nil {
		return err
	}
	defer d.stop()
	return run(d)
}

func startDeployment(ctx context.Context, dir string) (*deployment, error) {
	addr, addrErr := component.FreeAddr()
	httpAddr, err := component.FreeAddr()
	if err := errors.Join(addrErr, err); err != nil {
		return nil, err
	}
	d := &deployment{dir: dir, addr: addr}
	cmd := component.Beaver.Command(ctx, "control", "--data", dir, "--grpc", addr, "--http", httpAddr)
	if d.process, err = component.Start(ctx, cmd, filepath.Join(dir, "control.log"), component.Listens(addr)); err != nil {
		return nil, err
	}
	conn, err := d.dial(datadir.AdminToken)
	if err != nil {
		d.stop()
		return nil, err
	}
	d.admin = beaverv1.NewAdminServiceClient(conn)
	return d, nil
}

func (d *deployment) stop() {
	for _, conn := range d.conns {
		_ = conn.Close() // The results are in.
	}
	d.process.Stop()
}

func (d *deployment) newToken(ctx context.Context, subject string) (string, error) {
	token, err := d.admin.CreateToken(ctx, &beaverv1.CreateTokenRequest{Name: "bench", Subject: subject})
	return token.GetSecret(), err
}

func (d *deployment) dial(tokenFile string) (*grpc.ClientConn, error) {
	conn, err := control.Target{Address: d.addr, TokenFile: filepath.Join(d.dir, tokenFile)}.Dial("")
	if err == nil {
		d.conns = append(d.conns, conn)
	}
	return conn, err
}

func (d *deployment) push(ctx context.Context, name, guardfile string) (*beaverv1.PushResponse, error) {
	return d.admin.Push(ctx, &beaverv1.PushRequest{Sources: &beaverv1.Sources{Entry: &beaverv1.File{Name: name + ".mcp.kdl", Content: []byte(guardfile)}}})
}

func (d *deployment) workerArgs() []string {
	return []string{"worker", "--control", d.addr, "--token-file", filepath.Join(d.dir, datadir.WorkerToken), "--drain-delay", "0"}
}

// startWorker returns once the worker is ready.
func (d *deployment) startWorker(ctx context.Context) (process *component.Process, addr string, err error) {
	if addr, err = component.FreeAddr(); err != nil {
		return nil, "", err
	}
	cmd := component.Beaver.Command(ctx, append(d.workerArgs(), "--http", addr)...)
	process, err = component.Start(ctx, cmd, filepath.Join(d.dir, "worker.log"), component.Answers("http://"+addr+"/readyz"))
	return process, addr, err
}

// audited succeeds once the audit ends with an authenticated call.
func (d *deployment) audited(ctx context.Context) error {
	audit, err := d.admin.ListAudit(ctx, &beaverv1.ListAuditRequest{Kind: "call", Limit: 1})
	if records := audit.GetRecords(); err == nil && (len(records) != 1 || records[0].GetDecision() != "ok" || records[0].GetActor() == "") {
		return fmt.Errorf("the audit ends with %v, and not with an authenticated call", records)
	}
	return err
}
