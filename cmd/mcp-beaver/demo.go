package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/demo"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
)

const anyLoopbackPort = "127.0.0.1:0"

const demoTour = `Beaver is guarding a small issue tracker. Connect an MCP client to

  %[1]s/mcp

A client that shows MCP Apps draws list_issue as a widget. Or call the tools by hand:

  # Allowed.
  curl %[1]s/api/list_issue -H 'Content-Type: application/json' -d '{"project":"dam"}'

  # Refused, though the tracker's token could do it.
  curl %[1]s/api/list_issue -H 'Content-Type: application/json' -d '{"project":"payroll"}'

This file is the whole policy. Add "payroll" to its restrict line, save, and try again:

  %[2]s

Then see both revisions, the calls and anything that waits for approval. This link signs you in once:

  %[5]s

The same from a terminal:

  beaverctl history tracker --control %[3]s --token-file %[4]s

Ctrl-C stops the demo and removes its files.

`

func demoCommand() *cobra.Command {
	// The demo has all of up's defaults, and few of its flags.
	var options upOptions
	upFlags := pflag.NewFlagSet("up", pflag.ContinueOnError)
	options.register(upFlags)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try Beaver on a built-in issue tracker",
		Long: `Run a small issue tracker, a control plane and a worker, and print what to try.
It needs no network and no secret, and leaves nothing behind.`,
		Example: `  mcp-beaver demo
  mcp-beaver demo --http 127.0.0.1:9000`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), &options, cmd.OutOrStdout()) },
	}
	cmd.Flags().AddFlag(upFlags.Lookup("http"))
	cmd.Flags().AddFlag(upFlags.Lookup("allow-origin"))
	return cmd
}

func runDemo(ctx context.Context, options *upOptions, out io.Writer) (err error) {
	// Closing the terminal must clean up too.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "beaver-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	guardfile, err := demo.WriteFiles(dir)
	if err != nil {
		return err
	}
	tracker, err := startTracker()
	if err != nil {
		return err
	}
	defer tracker.Close()

	plane := &options.plane
	plane.config.Dir, plane.config.VaultKeys = filepath.Join(dir, "data"), ""
	plane.grpc, plane.http = anyLoopbackPort, anyLoopbackPort
	return options.run(ctx, []string{guardfile}, func(at upAddresses) {
		fmt.Fprintf(out, demoTour, at.WorkerURL, guardfile, at.Control, filepath.Join(plane.config.Dir, datadir.AdminToken), at.Console)
	})
}

// startTracker tells the guardfile where the tracker is, through this process's environment.
func startTracker() (io.Closer, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	server := &http.Server{Handler: demo.NewTracker(token), ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return server, errors.Join(os.Setenv(demo.URLVariable, "http://"+listener.Addr().String()), os.Setenv(demo.TokenVariable, token))
}
