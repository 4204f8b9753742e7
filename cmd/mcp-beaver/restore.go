package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
)

func restoreCommand() *cobra.Command {
	var config controlplane.Config
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a backup the control plane's store",
		Long: `Make a file from "beaverctl backup" the store of a control plane that is not running.

The vault's key is not in the backup: it must be in the data directory's vault.key,
or in BEAVER_VAULT_KEY. A store that is there already is kept under another name.`,
		Example: `  mcp-beaver restore beaver.backup --data /var/lib/beaver`,
		Args:    cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			previous, err := controlplane.Restore(config, args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "restored %s into %s\n", args[0], config.Dir)
			if previous != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "the store that was there is now %s\n", previous)
			}
			return nil
		},
	}
	registerDataDir(cmd.Flags(), &config)
	return cmd
}
