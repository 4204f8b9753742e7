//go:build e2e

// Package e2e tests Beaver's binaries as black boxes, between real clients and
// real servers. Run it with `make e2e`; it installs what it lacks.
package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// run returns what a command printed, and ends the test if it fails.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := component.Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// start runs a server until the test ends.
func start(t *testing.T, name string, cmd *exec.Cmd, ready component.Probe) *component.Process {
	t.Helper()
	process, err := component.Start(t.Context(), cmd, filepath.Join(t.TempDir(), "log"), ready)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, name, process)
	return process
}

// stopAtEnd stops a server with the test, and shows its log if the test failed.
func stopAtEnd(t *testing.T, name string, process *component.Process) {
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, process.LogTail())
		}
	})
}

func freeAddr(t *testing.T) string {
	t.Helper()
	addr, err := component.FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

// eventually waits until condition returns nil.
func eventually(t *testing.T, condition func() error) {
	t.Helper()
	if err := component.Await(t.Context(), func(context.Context) error { return condition() }); err != nil {
		t.Fatal(err)
	}
}
