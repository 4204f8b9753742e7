package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/registry"
)

type pullOptions struct {
	registryFlags
	upstream      compile.Upstream
	output        string
	update, check bool
}

func pullCommand() *cobra.Command {
	var o pullOptions
	cmd := &cobra.Command{
		Use:   "pull NAME",
		Short: "Write the guardfile for an MCP server, or accept its changes",
		Long: `Look a server up in the registry, list its tools, and write a guardfile that allows
them as they are now. No tool is called.

With --update, NAME is such a file. Each allowed tool that has changed is shown and
accepted. No tool is added, and the rest of the file stays as it is.`,
		Example: `  mcp-beaver pull com.example/notes -o notes.mcp.kdl
  mcp-beaver pull notes --upstream https://notes.example.com/mcp --upstream-header 'Authorization=Bearer {env:NOTES_TOKEN}'
  mcp-beaver pull --update notes.mcp.kdl`,
		Args: cli.Args("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := o.client()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
			defer cancel()
			run := o.pull
			if o.update {
				run = o.accept
			}
			if err = run(ctx, cmd, client, args[0]); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("%s: there was no answer within %v; --timeout allows longer", args[0], o.timeout)
			}
			return err
		},
	}
	o.register(cmd)
	registerUpstreamAccess(cmd, &o.upstream)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "`path` to write, instead of stdout")
	cmd.Flags().BoolVar(&o.update, "update", false, "show and accept the changes to a file's tools")
	cmd.Flags().BoolVar(&o.check, "check", false, "with --update: accept nothing, and exit 1 if a tool has changed or gone")
	return cmd
}

func (o *pullOptions) pull(ctx context.Context, cmd *cobra.Command, client *registry.Client, name string) error {
	if err := refuseBeside(cmd, "only --update has something to check", "check"); err != nil {
		return err
	}
	pulled, err := client.Pull(ctx, name, o.scope, o.upstream)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if pulled.Allowed == 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "mcp-beaver: warning: none of its %d tools is within --scope %s, so the file cannot be served yet\n", pulled.Offered, o.scope)
	}
	if o.output != "" {
		return renameio.WriteFile(o.output, pulled.Text, 0o644)
	}
	_, err = cmd.OutOrStdout().Write(pulled.Text)
	return err
}

func (o *pullOptions) accept(ctx context.Context, cmd *cobra.Command, client *registry.Client, path string) error {
	err := refuseBeside(cmd, "--update works on the file, as it is and where it is",
		"registry", "allow-private-urls", "scope", "upstream", "upstream-header", "oauth2-client", "output")
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path) // A link stays a link.
	if err != nil {
		return err
	}
	source, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	update, err := client.Update(ctx, filepath.Base(path), source)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	verdict := "changed"
	if !o.check {
		if verdict = "accepted"; !bytes.Equal(source, update.Text) {
			if err := renameio.WriteFile(target, update.Text, 0o644); err != nil {
				return err
			}
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s%s: %d %s, %d gone, %d offered but not allowed\n", update.Report, path, update.Changed, verdict, update.Gone, update.Unlisted)
	if update.Gone > 0 || o.check && update.Changed > 0 {
		return cli.Exit(1)
	}
	return nil
}
