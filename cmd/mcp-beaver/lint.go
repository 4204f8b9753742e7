package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func lintCommand() *cobra.Command {
	var policy policyFlags
	var methods, apps bool
	cmd := &cobra.Command{
		Use:   "lint FILE",
		Short: "Check a policy, and print the tools that it serves",
		Long:  "Check a policy, and print the tools that it serves. It reads no secret and uses no network.\nFor a gateway's config directory, it prints the agents.",
		Example: `  mcp-beaver lint forgejo.mcp.kdl
  mcp-beaver lint --methods --strict forgejo.mcp.kdl`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if methods && apps {
				return errors.New("--methods and --apps each add the second column; give one")
			}
			if gateway.IsDirectory(args[0]) {
				return lintDirectory(cmd, args[0], &policy)
			}
			result, _, err := policy.load(cmd, args[0])
			if err != nil {
				return err
			}
			var listing strings.Builder
			for _, tool := range slices.SortedFunc(slices.Values(result.Policy.GetTools()), func(a, b *beaverv1.Tool) int {
				return strings.Compare(a.GetName(), b.GetName())
			}) {
				listing.WriteString(tool.GetName())
				if methods {
					listing.WriteString("\t" + methodColumn(tool))
				} else if apps {
					listing.WriteString("\t" + cmp.Or(tool.GetApp().GetResourceUri(), "-"))
				}
				listing.WriteString("\n")
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), listing.String())
			return err
		},
	}
	policy.register(cmd)
	cmd.Flags().BoolVar(&methods, "methods", false, "add each tool's HTTP method")
	cmd.Flags().BoolVar(&apps, "apps", false, "add each tool's widget")
	cmd.Flags().BoolVar(&policy.strict, "strict", false, "fail on any warning")
	return cmd
}

func methodColumn(tool *beaverv1.Tool) string {
	switch {
	case tool.GetWithheld() != nil:
		return "WITHHELD"
	case tool.GetSql() != nil:
		return ""
	}
	return cmp.Or(tool.GetHttp().GetMethod(), "-")
}

// lintDirectory prints each agent of a config directory, with what it lists.
func lintDirectory(cmd *cobra.Command, dir string, policy *policyFlags) error {
	result, err := gateway.Directory(dir, policy.MaxSourceBytes)
	if err := cmp.Or(err, policy.warn(cmd, result.Warnings)); err != nil {
		return err
	}
	for _, a := range result.Gateway.GetAgents() {
		fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\n", a.GetId(), cmp.Or(strings.Join(a.GetTools(), " "), "-"))
	}
	return nil
}
