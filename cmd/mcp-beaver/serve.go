package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// fileListTTL is how long clients may keep the lists of a server that a file defines.
const fileListTTL = 5 * time.Minute

func serveCommand() *cobra.Command {
	var policy policyFlags
	var worker workerFlags
	cmd := &cobra.Command{
		Use:   "serve FILE",
		Short: "Serve one policy, with no control plane",
		Long: `Serve one policy at /mcp, /sse and /api/TOOL. Callers are not authenticated.

SIGHUP or POST /admin/reload compiles the file again and swaps it in.`,
		Example: `  mcp-beaver serve forgejo.mcp.kdl
  mcp-beaver serve forgejo.mcp.kdl --http :8080 --request-timeout 20s`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s := &standalone{name: compile.ServerName(args[0]), path: args[0]}
			s.compile = func() (*compile.Result, error) { return compile.File(s.path, policy.Options) }
			return s.serve(cmd.Context(), &worker)
		},
	}
	policy.register(cmd)
	worker.register(cmd.Flags())
	return cmd
}

// standalone is a worker with one public server, and no control plane.
type standalone struct {
	name, path string
	compile    func() (*compile.Result, error)
	// connectTimeout is how long start-up waits for an MCP upstream to appear.
	connectTimeout time.Duration

	log    *slog.Logger
	worker *dataplane.Worker
	// reloading keeps an older file from being swapped in after a newer one.
	reloading sync.Mutex
}

func (s *standalone) serve(ctx context.Context, flags *workerFlags) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	result, err := s.compile()
	if err != nil {
		return err
	}
	log, flush := newLogger()
	defer flush()
	config, listener, err := flags.open(log)
	if err != nil {
		return err
	}
	defer listener.Close()
	mode := "upstream"
	if config.Reload = func() error { return s.reload(ctx) }; proxied(result.Policy) == nil {
		mode, config.ListTTL = "spec", fileListTTL
	}
	s.log, s.worker = log.With("server", s.name), dataplane.New(config)
	if err := s.swap(ctx, result, true); err != nil {
		return err
	}
	s.log.Info("serving", "mode", mode, "spec", ir.Stem(s.spec()), "addr", listener.Addr().String(),
		"tools", len(result.Policy.GetTools()), "request_timeout", flags.timeout.String())

	go func() {
		for range hangups {
			_ = s.reload(ctx) // It has been logged.
		}
	}()
	return s.worker.Serve(ctx, listener)
}

func (s *standalone) spec() string {
	if s.path == "" {
		return ""
	}
	return filepath.Base(s.path)
}

func (s *standalone) swap(ctx context.Context, result *compile.Result, starting bool) error {
	if err := checkAllowlist(result.Policy); err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		s.log.Warn("policy warning", "warning", warning)
	}
	server, err := s.worker.Load(dataplane.Definition{
		Definition: pipeline.Definition{Name: s.name, Spec: s.spec(), Policy: result.Policy},
		SpecPath:   s.path, Public: true,
	})
	if err != nil {
		return err
	}
	var patience time.Duration
	if starting {
		patience = s.connectTimeout
	}
	drifted, err := untilConnected(ctx, patience, server.Verify)
	// A policy can be tightened while its upstream is down.
	if err != nil && (starting || !proxy.Passing(err)) {
		server.Discard()
		return err
	}
	for _, reason := range drifted {
		s.log.Warn("tool changed upstream", "reason", reason)
	}
	s.worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{s.name: server}, Root: s.name})
	return nil
}

func (s *standalone) reload(ctx context.Context) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	result, err := s.compile()
	if err == nil {
		err = s.swap(ctx, result, false)
	}
	if err != nil {
		s.log.Error("reload failed; the old policy goes on serving", "reason", err.Error())
		return err
	}
	s.log.Info("reloaded", "tools", len(result.Policy.GetTools()))
	return nil
}
