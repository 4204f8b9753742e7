package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/doctor"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

func (c *client) doctorCommand() *cobra.Command {
	options := doctor.Options{Version: cli.Version}
	cmd := &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Check a config directory, the store and every server",
		Long: `Check a config directory, the store, the vault and every configured server, which
it connects to or starts as a worker would. It reads the files itself, so it works
with the gateway stopped. DIR has the same default as for reload.`,
		Example: "  beaverctl doctor\n  beaverctl doctor /etc/beaver --data /var/lib/beaver",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Dir = configDir(args)
			findings, out := doctor.Examine(cmd.Context(), options), printer{out: cmd.OutOrStdout()}
			if c.json {
				if err := json.NewEncoder(out.out).Encode(map[string][]doctor.Finding{"checks": findings}); err != nil {
					return err
				}
			} else {
				for _, f := range findings {
					out.lines(fmt.Sprintf("%-4s  %s: %s", f.Status, f.Subject, strings.ReplaceAll(f.Detail, "\n", "\n      ")))
				}
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Fail }) {
				return errors.New("a check failed")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&options.Data, "data", control.DefaultDir(), "the control plane's data `directory`")
	cmd.Flags().Int64Var(&options.MaxSourceBytes, "max-source-bytes", compile.DefaultMaxSourceBytes, "largest file in the directory")
	return cmd
}
