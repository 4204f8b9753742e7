package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const completionTimeout = 2 * time.Second

// client holds the flags that every command has.
type client struct {
	target control.Target
	json   bool
}

// session is one run of a command, connected.
type session struct {
	printer
	ctx   context.Context
	admin beaverv1.AdminServiceClient
}

// run makes a command's RunE.
func (c *client) run(action func(s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, err := c.target.Dial(datadir.AdminToken)
		if err != nil {
			return err
		}
		defer conn.Close() //nolint:errcheck // The process is ending.
		out := printer{out: cmd.OutOrStdout(), err: cmd.ErrOrStderr(), json: c.json}
		return control.Explain(action(session{out, cmd.Context(), beaverv1.NewAdminServiceClient(conn)}, args))
	}
}

// complete offers a command's first argument.
func (c *client) complete(list func(session) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.completeFlag(list)(cmd, args, typed)
	}
}

// completeFlag offers what the control plane lists, or nothing if it is away.
func (c *client) completeFlag(list func(session) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offered []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = c.run(func(s session, _ []string) error {
			var cancel context.CancelFunc
			s.ctx, cancel = context.WithTimeout(s.ctx, completionTimeout)
			defer cancel()
			offered = list(s)
			return nil
		})(cmd, args)
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

func serverNames(s session) (names []cobra.Completion) {
	list, _ := s.admin.ListServers(s.ctx, new(beaverv1.ListServersRequest))
	for _, server := range list.GetServers() {
		names = append(names, server.GetName())
	}
	return names
}
