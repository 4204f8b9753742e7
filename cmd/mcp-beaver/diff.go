package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/diff"
)

const exitWidens cli.Exit = 2

func diffCommand() *cobra.Command {
	var policy policyFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say whether a change to a policy lets an agent do more",
		Long: `Compare what two policies allow. Each change widens, narrows or is neutral; one that
cannot be shown to be safe widens. It reads no secret and uses no network.

It exits with 0 if nothing widens, 2 if something does, and 1 on an error.`,
		Example: "  mcp-beaver diff ../main/forgejo.mcp.kdl forgejo.mcp.kdl",
		Args:    cli.Args("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			old, oldErr := policy.compile(cmd, args[0])
			now, nowErr := policy.compile(cmd, args[1])
			if err := errors.Join(oldErr, nowErr); err != nil {
				return err
			}
			changes := diff.Compare(old.Policy, now.Policy)
			if _, err := fmt.Fprint(cmd.OutOrStdout(), cmp.Or(changes.String(), "Both allow the same.\n")); err != nil {
				return err
			}
			if changes.Widens() {
				return exitWidens
			}
			return nil
		},
	}
	policy.register(cmd)
	return cmd
}
