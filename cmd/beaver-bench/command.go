package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A command is something that a user waits for. It calls done when the wait is over.
type command struct {
	name string
	run  func(ctx context.Context, done func()) error
}

// millis returns the median wait.
func (c command) millis(ctx context.Context, repeats int) (float64, error) {
	waits := make([]time.Duration, repeats)
	for i := range waits {
		start := time.Now()
		if err := c.run(ctx, func() { waits[i] = time.Since(start) }); err != nil {
			return 0, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return percentile(waits, 0.5).Seconds() * 1e3, nil
}

func program(name string, p component.Program, args []string) command {
	return command{name, func(ctx context.Context, done func()) error {
		defer done()
		_, err := component.Output(p.Command(ctx, args...))
		return err
	}}
}

func beaver(args ...string) command { return program("mcp-beaver "+args[0], component.Beaver, args) }

// firstAnswer starts a server, and waits until it has listed its tools.
func firstAnswer(policy string) command {
	return command{"mcp-beaver serve, to its first answer", func(ctx context.Context, done func()) error {
		addr, err := component.FreeAddr()
		cmd := component.Beaver.Command(ctx, "serve", policy, "--http", addr)
		if err := errors.Join(err, cmd.Start()); err != nil {
			return err
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }() // It has answered, or never will.
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			_, err := actor{addr: addr, path: "/mcp"}.ask("tools/list", "{}")
			if done(); !errors.Is(err, syscall.ECONNREFUSED) || time.Since(start) > callTimeout {
				return err
			}
		}
	}}
}

func examplePath() (string, error) {
	root, err := component.Root()
	return filepath.Join(root, "examples", "forgejo-issues.mcp.kdl"), err
}
