package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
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
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// fileListTTL is how long clients may keep the lists of a server that a file defines.
const fileListTTL = 5 * time.Minute

func serveCommand() *cobra.Command {
	var policy policyFlags
	var worker replicaFlags
	cmd := &cobra.Command{
		Use:   "serve FILE",
		Short: "Serve one policy, with no control plane",
		Long: `Serve one policy at /mcp, /sse and /api/TOOL. Callers are not authenticated.

SIGHUP or POST /admin/reload compiles the file again and swaps it in.`,
		Example: `  mcp-beaver serve forgejo.mcp.kdl
  mcp-beaver serve forgejo.mcp.kdl --http :8080 --request-timeout 20s`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return fromFile(args[0], &policy).serve(cmd.Context(), &worker)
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
	// stdio is set to serve the process's standard streams, and not to listen.
	stdio bool

	log    *slog.Logger
	worker *dataplane.Worker
	// reloading keeps an older file from being swapped in after a newer one.
	reloading sync.Mutex
}

func fromFile(path string, policy *policyFlags) *standalone {
	return &standalone{path: path, compile: func() (*compile.Result, error) { return compile.File(path, policy.Options) }}
}

// modeOf names the kind of a policy in the log.
func modeOf(policy *beaverv1.Policy) string {
	for _, upstream := range policy.GetUpstreams() {
		switch {
		case upstream.GetMcp() != nil:
			return "upstream"
		case upstream.GetSsm() != nil:
			return "ssm"
		case upstream.GetS3() != nil:
			return "s3"
		}
	}
	return "spec"
}

func (s *standalone) serve(ctx context.Context, flags *replicaFlags) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	result, err := s.compile()
	if err != nil {
		return err
	}
	s.name = cmp.Or(s.name, result.Name)
	log, flush := newLogger()
	defer flush()
	config, listener, err := s.open(flags, log)
	if err != nil {
		return err
	}
	address, mode := "stdio", modeOf(result.Policy)
	if listener != nil {
		address = listener.Addr().String()
		defer listener.Close()
	}
	if config.Reload = func() error { return s.reload(ctx) }; mode == "spec" {
		config.ListTTL = fileListTTL
	}
	s.log, s.worker = log.With("server", s.name), dataplane.New(config)
	if err := s.swap(ctx, result, true); err != nil {
		return err
	}
	s.log.Info("serving", "mode", mode, "spec", ir.Stem(s.spec()), "addr", address,
		"tools", len(result.Policy.GetTools()), "request_timeout", flags.timeout.String())

	go func() {
		for range hangups {
			_ = s.reload(ctx) // It has been logged.
		}
	}()
	if s.stdio {
		defer s.worker.Close()
		return s.worker.ServeStdio(ctx, os.Stdin, os.Stdout)
	}
	return s.worker.Serve(ctx, listener)
}

func (s *standalone) open(flags *replicaFlags, log *slog.Logger) (dataplane.Config, net.Listener, error) {
	flags.telemetry.Service = s.name
	if s.stdio {
		config, err := flags.configure(log)
		return config, nil, err
	}
	return flags.open(log)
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
	unset, err := server.CheckSecrets(ctx)
	if err != nil {
		server.Discard()
		return fmt.Errorf("%w; set each in the environment", err)
	}
	for _, name := range unset {
		s.log.Warn("an optional secret is unset", "secret", name)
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
