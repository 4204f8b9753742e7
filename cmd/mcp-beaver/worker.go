package main

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

func workerCommand() *cobra.Command {
	var (
		member     memberFlags
		target     control.Target
		drainDelay time.Duration
	)
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Serve what a control plane holds",
		Long: `Serve what a control plane holds, at /servers/NAME/mcp, /sse and /api/TOOL.

A worker keeps nothing on disk, and any worker can take any request. /readyz
passes once it has its policies, and calls go on while the control plane is down.`,
		Example: `  mcp-beaver worker
  mcp-beaver worker --control control.example.com:4748 --ca-file ca.pem --token-file worker.token --http :8080`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, flush := newLogger()
			defer flush()
			conn, err := target.AwaitDial(cmd.Context(), datadir.WorkerToken, log)
			if err != nil {
				return err
			}
			defer conn.Close() //nolint:errcheck // The process is ending.
			config, listener, err := member.open(log)
			if err != nil {
				return err
			}
			defer listener.Close()
			config.Control, config.Explain, config.Worker.DrainDelay = conn, control.Explain, drainDelay
			// A restart must cut off no call that its own time limit would not.
			config.Worker.DrainTimeout = cmp.Or(member.timeout, pipeline.DefaultCallTimeout) + time.Second
			log.Info("serving", "mode", "worker", "addr", listener.Addr().String(), "control", strings.TrimPrefix(conn.Target(), "passthrough:///"))
			return fleet.Serve(cmd.Context(), config, listener)
		},
	}
	member.register(cmd.Flags())
	target.Register(cmd.Flags())
	cmd.Flags().BoolVar(&member.allowCommands, "allow-commands", false, "start the programs that the gateway's config names")
	cmd.Flags().DurationVar(&drainDelay, "drain-delay", time.Second, "how long a stopping worker still takes calls, while balancers notice")
	return cmd
}

// memberFlags are shared by the commands whose worker follows a control plane.
type memberFlags struct {
	workerFlags
	member        fleet.Config
	publicURL     string
	allowCommands bool
	approvalWait  time.Duration
}

func (f *memberFlags) register(flags *pflag.FlagSet) {
	f.workerFlags.register(flags)
	flags.StringVar(&f.member.Root, "server", "", "`name` of a server to mount at /mcp, /sse and /api too")
	flags.StringVar(&f.member.Name, "name", "", "the worker's `name` in listings (default HOST:PORT)")
	flags.StringVar(&f.member.Advertise, "advertise", "", "`address` at which other workers reach this one (default: that of --http, or the host's first)")
	flags.DurationVar(&f.approvalWait, "approval-wait", pipeline.DefaultApprovalWait, "how long a held call waits for a decision before it is answered")
	flags.DurationVar(&f.config.OwnerIdle, "owner-idle", dataplane.DefaultOwnerIdle, "how long an owner's connection or process stays open unused")
	flags.StringVar(&f.publicURL, "public-url", "", "`URL` at which callers reach the fleet; sign-in needs it")
}

func (f *memberFlags) open(log *slog.Logger) (config fleet.Config, listener net.Listener, err error) {
	config = f.member
	if err := checkAdvertise(config.Advertise); err != nil {
		return config, nil, err
	}
	public, err := url.Parse(strings.TrimRight(f.publicURL, "/"))
	if err != nil || f.publicURL != "" && (public.Scheme != "http" && public.Scheme != "https" || public.Host == "" || strings.ContainsAny(f.publicURL, `?#@"`)) {
		return config, nil, errors.New("--public-url must be a URL such as https://mcp.example.com")
	}
	config.Worker, listener, err = f.workerFlags.open(log)
	config.Worker.PublicURL, config.Worker.ApprovalWait = public.String(), cmp.Or(f.approvalWait, -1)
	if f.allowCommands {
		config.Worker.Commands = new(mcpclient.Commands)
	}
	return config, listener, err
}
