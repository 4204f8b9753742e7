// Command mcp-beaver serves what a policy allows as MCP tools and as an HTTP API.
package main

import (
	"fmt"
	"os"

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
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Serve", demoCommand(), serveCommand(), serveUpstreamCommand(), yamlCommand(),
		awsCommand("ssm", "Serve one parameter of AWS Systems Manager"), awsCommand("s3", "Serve part of an S3 bucket"))
	group("Write and check policies", initCommand(), pullCommand(), directoryCommand(),
		lintCommand(), lintUpstreamCommand(), diffCommand(), explainCommand(), flattenCommand())
	group("Run a fleet", upCommand(), controlCommand(), workerCommand(), restoreCommand())
	root.AddCommand(versionCommand())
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
