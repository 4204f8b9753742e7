package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/registry"
)

type directoryOptions struct {
	registryFlags
	output, from       string
	limit, concurrency int
}

func directoryCommand() *cobra.Command {
	var o directoryOptions
	cmd := &cobra.Command{
		Use:   "directory -o DIR",
		Short: "Write a guardfile for every server in a registry, with pages to browse them",
		Long:  "Ask every server in a registry for its tools, with no credentials, and write their guardfiles and two pages. No tool is called.",
		Example: `  mcp-beaver directory -o site --limit 200
  mcp-beaver directory -o site-all --from site/sweep.json --scope all`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.output == "" {
				return errors.New("name the folder to write with -o")
			}
			gather := o.sweep
			if o.from != "" {
				gather = o.recall
			}
			sweep, err := gather(cmd)
			if err != nil {
				return err
			}
			d, err := registry.NewDirectory(sweep)
			if err == nil {
				err = d.Write(o.output)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "directory: %d listed, %d answered, %d refused, %d tools, %d allowed at %s -> %s\n",
					len(d.Servers), len(d.Answered), d.RefusedCount, d.Tools, d.Allowed, d.Scope, o.output)
			}
			return err
		},
	}
	o.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&o.output, "output", "o", "", "`folder` to write")
	flags.StringVar(&o.from, "from", "", "rebuild from this `sweep.json`, offline")
	flags.IntVar(&o.limit, "limit", 0, "ask only the first `N` servers (default: all)")
	flags.IntVar(&o.concurrency, "concurrency", registry.DefaultConcurrency, "servers to ask at once")
	return cmd
}

func (o *directoryOptions) sweep(cmd *cobra.Command) (*registry.Sweep, error) {
	client, err := o.client()
	if err != nil {
		return nil, err
	}
	if o.limit < 0 || o.concurrency < 0 {
		return nil, errors.New("--limit and --concurrency cannot be negative")
	}
	servers, cut, err := client.List(cmd.Context(), o.limit)
	if err != nil {
		return nil, err
	}
	if cut {
		fmt.Fprintf(os.Stderr, "mcp-beaver: warning: the registry goes on past the pages that are read, so only its first %d servers are listed\n", len(servers))
	}
	// Now, so that a folder which cannot be made does not cost a whole sweep.
	if err := os.MkdirAll(o.output, 0o755); err != nil {
		return nil, err
	}
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	bar := progressbar.NewOptions(len(servers), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal),
		progressbar.OptionSetDescription("asking servers"), progressbar.OptionShowCount(), progressbar.OptionSetWidth(30),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	return client.Sweep(cmd.Context(), servers, registry.SweepOptions{
		Scope: o.scope, Concurrency: cmp.Or(o.concurrency, registry.DefaultConcurrency), Timeout: o.timeout,
		Done: func(s *registry.Server) {
			// A bar that cannot be drawn is no reason to stop.
			if onTerminal {
				_ = bar.Clear()
			}
			fmt.Fprintf(os.Stderr, "%s\t%s\t%d\n", registry.OneLine(s.Name), s.State, len(s.Tools))
			_ = bar.Add(1)
		},
	})
}

func (o *directoryOptions) recall(cmd *cobra.Command) (*registry.Sweep, error) {
	if err := refuseBeside(cmd, "--from asks no server", "registry", "allow-private-urls", "limit", "concurrency", "timeout"); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(o.from)
	if err != nil {
		return nil, err
	}
	sweep, err := registry.ParseSweep(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a sweep: %w", o.from, err)
	}
	if cmd.Flags().Changed("scope") {
		sweep.Scope = o.scope
	}
	return sweep, sweep.Scope.Check()
}
