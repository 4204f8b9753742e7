// Command beaverctl changes and shows what a control plane serves.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(rootCommand())) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "beaverctl",
		Short:   "Change and show what a Beaver fleet serves",
		Version: cli.Version,
		Example: `  beaverctl push forgejo.mcp.kdl
  beaverctl token create laptop --subject server:forgejo
  beaverctl ls --control control.example.com:4748 --ca-file ca.pem --token-file admin.token`,
	}
	var c client
	c.target.Register(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print the control plane's answer as JSON")
	root.AddCommand(
		c.pushCommand(), c.lsCommand(), c.getCommand(), c.rmCommand(),
		c.historyCommand(), c.diffCommand(), c.rollbackCommand(), c.rolloutCommand(), c.workersCommand(),
		c.tokenCommand(), c.vaultCommand(), c.auditCommand(), c.backupCommand(),
		c.reloadCommand(), c.doctorCommand(), c.agentCommand(), c.approvalCommand(), c.serverCommand(), c.connectionCommand(),
	)
	return root
}
