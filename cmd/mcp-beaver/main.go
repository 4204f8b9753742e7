// Command mcp-beaver serves what a policy allows as MCP tools and as an HTTP API.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(rootCommand())) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcp-beaver",
		Short: "Serve exactly what a policy allows, as MCP tools",
		Example: `  mcp-beaver demo
  mcp-beaver lint forgejo.mcp.kdl
  mcp-beaver serve forgejo.mcp.kdl`,
	}
	root.AddCommand(serveCommand(), lintCommand(), flattenCommand(), explainCommand(), serveUpstreamCommand(), lintUpstreamCommand(), versionCommand())
	root.AddCommand(slices.Concat(demoCommands(), initCommands(), formatCommands(), registryCommands(), fleetCommands())...)
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the release",
		Example: "  mcp-beaver version",
		Args:    cli.Args(),
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), cli.Version) },
	}
}
