package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) connectionCommand() *cobra.Command {
	var whose ownerFlags
	cmd := &cobra.Command{
		Use: "connection", Short: "Sign an org or a user in to OAuth providers",
		Example: "  beaverctl connection connect mail --user ops1\n  beaverctl connection ls --user ops1",
	}
	providers := c.complete(func(s session) (names []cobra.Completion) {
		list, _ := s.admin.ListConnections(s.ctx, &beaverv1.ListConnectionsRequest{Owner: whose.given()})
		for _, connection := range list.GetConnections() {
			names = append(names, connection.GetProvider())
		}
		return names
	})
	cmd.AddCommand(&cobra.Command{
		Use: "ls", Short: "List what an owner can sign in to", Example: "  beaverctl connection ls --user ops1", Args: cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListConnections(s.ctx, &beaverv1.ListConnectionsRequest{Owner: whose.given()})
			if err != nil {
				return err
			}
			var rows [][]string
			for _, connection := range list.GetConnections() {
				state := "not connected"
				if connection.GetConnected() {
					state = "connected"
				} else if connection.GetSigningIn() {
					state = "signing in"
				}
				rows = append(rows, []string{connection.GetProvider(), state})
			}
			return s.show(list, func() { s.table("PROVIDER STATE", rows) })
		}),
	}, &cobra.Command{
		Use: "connect PROVIDER", Short: "Print the link at which an owner signs in", Example: "  beaverctl connection connect mail --user ops1",
		Args: cli.Args("PROVIDER"), ValidArgsFunction: providers,
		RunE: c.run(func(s session, args []string) error {
			started, err := s.admin.StartConnection(s.ctx, &beaverv1.StartConnectionRequest{Owner: whose.given(), Provider: args[0]})
			if err != nil {
				return err
			}
			return s.show(started, func() { s.printLink(started.GetAuthorization(), args[0]+" is connected already") })
		}),
	}, &cobra.Command{
		Use: "disconnect PROVIDER", Short: "Delete an owner's tokens", Example: "  beaverctl connection disconnect mail --user ops1",
		Args: cli.Args("PROVIDER"), ValidArgsFunction: providers,
		RunE: c.run(func(s session, args []string) error {
			removed, err := s.admin.RemoveConnection(s.ctx, &beaverv1.RemoveConnectionRequest{Owner: whose.given(), Provider: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(removed, removed.GetDelivery(), func() { s.linef("disconnected %s", args[0]) })
		}),
	})
	whose.register(cmd, "the token's owner, or the deployment's org")
	return cmd
}

// printLink puts a link alone on its line, or else says that none is needed.
func (p printer) printLink(link *beaverv1.Authorization, otherwise string) {
	if p.linef("%s", cmp.Or(link.GetUrl(), otherwise)); link.GetCode() != "" {
		p.linef("code: %s", link.GetCode())
	}
}
