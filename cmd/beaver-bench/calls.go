package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func callsCommand() *cobra.Command {
	p := plan{pace: pace{connections: 32, repeats: 3, duration: time.Second}}
	var servers, inputs []string
	cmd := &cobra.Command{
		Use:   "calls",
		Short: "Measure any interface and kind of tool, on any input",
		Long: `Measure any interface and kind of tool, on any input, beside the peers that do the same job.

An input is a size of JSON, or a number of tools to list. A size may have a style:
unicode, escapes, deep, numbers or indented. The JSON is the upstream's reply,
except for an upload, where it is the argument.`,
		Example: "  beaver-bench calls\n  beaver-bench calls --servers beaver,mcp-go --inputs 64KB:unicode,10MB",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose(servers, inputs); err != nil {
				return err
			}
			return p.run(cmd.Context(), cmd.ErrOrStderr(), func(_ *rig, all []series) error { return writeReport(cmd.OutOrStdout(), all) })
		},
	}
	p.addFlags(cmd.Flags())
	cmd.Flags().StringSliceVar(&servers, "servers", scenarioNames(), "servers to measure")
	cmd.Flags().StringSliceVar(&inputs, "inputs", []string{"1KB", "1MB", "2000tools"}, "what each call moves")
	return cmd
}
