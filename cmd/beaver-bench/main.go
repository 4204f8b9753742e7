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
	p := plan{pace: pace{connections: 32, repeats: 5, duration: 2 * time.Second}}
	cmd := &cobra.Command{
		Use:   "beaver-bench",
		Short: "Measure Beaver against its peers and its targets",
		Long: `Measure Beaver against its peers and its targets.

Each server offers a tool that fetches JSON from nginx. The server has one core
to itself; nginx and the load share the others. Every reply is verified.
Progress goes to stderr, and Markdown tables to stdout.

Run it on Linux, inside a checkout of Beaver. It builds the servers from that
checkout, and installs what else it needs into .tools.`,
		Example: "  beaver-bench\n  beaver-bench --duration 1s --repeats 1",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose(targetServers, targetInputs); err != nil {
				return err
			}
			return p.run(cmd.Context(), cmd.ErrOrStderr(), func(r *rig, all []series) error {
				if err := writeReport(cmd.OutOrStdout(), all); err != nil {
					return err
				}
				return writeTargets(cmd.Context(), cmd.OutOrStdout(), r, all)
			})
		},
	}
	p.addFlags(cmd.Flags())
	cmd.AddCommand(callsCommand(), commandsCommand(), fleetCommand(), gatewayCommand(), overheadCommand(), shapingCommand())
	return cmd
}
