package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func overheadCommand() *cobra.Command {
	p := plan{pace: pace{connections: 32, repeats: 7, duration: 3 * time.Second}}
	cmd := &cobra.Command{
		Use:   "overhead",
		Short: "Measure what authentication and audit add to a 1 KB call",
		Long: `Measure a 1 KB call on "serve", which checks no token and keeps no audit, and on
a worker, which does both. The control plane's own CPU time is counted apart.`,
		Example: "  beaver-bench overhead --repeats 9",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose([]string{"beaver", "beaver-pushed"}, []string{"1KB"}); err != nil {
				return err
			}
			return p.run(cmd.Context(), cmd.ErrOrStderr(), func(_ *rig, all []series) error {
				err := writeReport(cmd.OutOrStdout(), all)
				plain, storing := cpuPerCall.median(all[0]), measure{of: func(s sample) float64 { return s.controlMicros }}.median(all[1])
				fmt.Fprintf(cmd.OutOrStdout(), "Authentication and audit add %.1f%% on the worker. The control plane spends %.1f µs a call, or %.1f%% more.\n",
					100*(cpuPerCall.median(all[1])/plain-1), storing, 100*storing/plain)
				return err
			})
		},
	}
	p.addFlags(cmd.Flags())
	return cmd
}
