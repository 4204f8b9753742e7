// Command beaver-bench measures what a tool call costs in Beaver and in its peers.
package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(newCommand())) }

func newCommand() *cobra.Command {
	var (
		p              plan
		servers, sizes []string
	)
	cmd := &cobra.Command{
		Use:   "beaver-bench",
		Short: "Measure what a tool call costs in Beaver and in its peers",
		Long: `Measure what a tool call costs in Beaver and in its peers.

Each server offers one tool, which fetches JSON from nginx. The server has one
core to itself; nginx and the load share the others. Every reply is verified.
Progress goes to stderr, and a Markdown table to stdout.

Run it on Linux, inside a checkout of Beaver. It builds the servers from that
checkout, and installs what else it needs into .tools.`,
		Example: `  beaver-bench
  beaver-bench --servers beaver --sizes 1KB --duration 2s --repeats 1`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose(servers, sizes); err != nil {
				return err
			}
			all, err := p.run(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return writeReport(cmd.OutOrStdout(), all)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&servers, "servers", scenarioNames(), "servers to measure")
	flags.StringSliceVar(&sizes, "sizes", []string{"1KB", "64KB", "1MB"}, "sizes of the upstream's reply")
	flags.DurationVar(&p.duration, "duration", 3*time.Second, "length of one run, after a short warm-up")
	flags.IntVar(&p.repeats, "repeats", 3, "runs of each server at each size")
	flags.IntVar(&p.connections, "connections", 32, "calls in flight at once")
	cmd.AddCommand(fleetCommand(), gatewayCommand(), overheadCommand(), shapingCommand())
	return cmd
}
