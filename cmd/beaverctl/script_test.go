package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"beaverctl": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Setup: startFleet, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// capture VAR sets a variable to the last command's output.
		"capture": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
		},
	}})
}

// startFleet gives a script a control plane, in the default data directory, and the workers w1 and w2.
func startFleet(env *testscript.Env) error {
	dir := filepath.Join(env.WorkDir, "state", "beaver")
	plane, err := controlplane.Open(controlplane.Config{Dir: dir, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	var listeners [4]net.Listener
	for i := range listeners {
		if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	conn, err := plane.Dial(control.WithTokenFile(filepath.Join(dir, "worker.token")))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var (
		running  sync.WaitGroup
		failures [3]error
	)
	running.Go(func() { failures[2] = plane.Serve(ctx, listeners[2], listeners[3]) })
	for i, name := range []string{"w1", "w2"} {
		ready := make(chan struct{})
		running.Go(func() {
			failures[i] = fleet.Serve(ctx, fleet.Config{Name: name, Control: conn, Ready: func() { close(ready) }}, listeners[i])
		})
		<-ready
	}
	env.Defer(func() {
		stop()
		running.Wait()
		if err := errors.Join(errors.Join(failures[:]...), conn.Close(), plane.Close()); err != nil {
			env.T().Fatal(err)
		}
	})
	env.Setenv("XDG_STATE_HOME", filepath.Dir(dir))
	env.Setenv("BEAVER_CONTROL", listeners[2].Addr().String())
	env.Setenv("GORACE", "atexit_sleep_ms=0") // The race detector otherwise adds a second to every command.
	return nil
}
