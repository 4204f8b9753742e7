package main

import (
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/telemetry"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// workerFlags are shared by every command that answers calls.
type workerFlags struct {
	address   string
	timeout   time.Duration
	config    dataplane.Config
	telemetry telemetry.Config
}

func (f *workerFlags) register(flags *pflag.FlagSet) {
	c := &f.config
	flags.StringVar(&f.address, "http", "127.0.0.1:8080", "`address` to answer calls on")
	flags.DurationVar(&f.timeout, "request-timeout", pipeline.DefaultCallTimeout, "time limit of one call; 0 turns it off")
	flags.Func("allow-origin", "web `origin` whose pages may call; repeatable", addOrigin(&c.AllowedOrigins))
	flags.StringArrayVar(&c.AllowedHosts, "allow-host", nil, "another `name` that a loopback listener answers to; repeatable")
	flags.StringVar(&f.telemetry.Prometheus, "metrics", "", "`address` to serve Prometheus /metrics on (default: none)")
	flags.BoolVar(&c.OpenAdmin, "open-admin", false, "let peers beyond loopback reach /admin")
	flags.Int64Var(&c.MaxAPIBytes, "max-api-bytes", dataplane.DefaultMaxAPIBytes, "largest request body on /api")
	flags.Int64Var(&c.MaxMCPBytes, "max-mcp-bytes", dataplane.DefaultMaxMCPBytes, "largest request body on /mcp and /sse")
	flags.Int64Var(&c.MaxReplyBytes, "max-reply-bytes", pipeline.DefaultMaxReplyBytes, "largest upstream reply, after decompression")
	flags.Int64Var(&c.MaxBytesInFlight, "max-bytes-in-flight", 0, "bytes of replies held at once, and as many of large requests (default 256 MiB, less under a small memory limit)")
	cli.NestingLimit(flags)
}

func (f *workerFlags) configure(log *slog.Logger) (dataplane.Config, error) {
	tuneMemory()
	c := f.config
	if f.timeout < 0 || min(c.MaxAPIBytes, c.MaxMCPBytes, c.MaxReplyBytes) <= 0 || c.MaxBytesInFlight < 0 {
		return c, fmt.Errorf("--request-timeout cannot be negative, and each --max-... limit must be above zero")
	}
	c.Log, c.Version, c.CallTimeout = log, cli.Version, f.timeout
	if f.timeout == 0 {
		c.CallTimeout = -1
	}
	err := telemetry.Start(f.telemetry, &c.Options)
	return c, err
}

// open listens, and returns the configuration for the worker that will answer.
func (f *workerFlags) open(log *slog.Logger) (dataplane.Config, net.Listener, error) {
	c, err := f.configure(log)
	if err != nil {
		return c, nil, err
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return c, nil, fmt.Errorf("%w; --http chooses another address, as HOST:PORT", err)
	}
	return c, listener, nil
}
