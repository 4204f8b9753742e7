package main

import (
	"errors"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) serverCommand() *cobra.Command {
	var whose ownerFlags
	cmd := &cobra.Command{
		Use: "server", Short: "Add MCP servers for an org's or a user's agents",
		Example: "  beaverctl server add crm --url https://crm.example.com/mcp --oauth --user ops1\n  beaverctl server ls --user ops1",
	}
	cmd.AddCommand(c.addServerCommand(&whose), &cobra.Command{
		Use: "ls", Short: "List the servers that an owner's agents can reach, nearest first", Example: "  beaverctl server ls --org acme", Args: cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListOwnerServers(s.ctx, &beaverv1.ListOwnerServersRequest{Owner: whose.given()})
			if err != nil {
				return err
			}
			var rows [][]string
			for _, server := range list.GetServers() {
				rows = append(rows, []string{server.GetName(), server.GetOwner(), server.GetSource(), server.GetAuth(), server.GetUrl()})
			}
			return s.show(list, func() { s.table("NAME OWNER SOURCE AUTH URL", rows) })
		}),
	}, &cobra.Command{
		Use: "rm NAME", Short: "Remove an added server, and the sign-ins made for it alone", Example: "  beaverctl server rm crm --user ops1", Args: cli.Args("NAME"),
		RunE: c.run(func(s session, args []string) error {
			removed, err := s.admin.RemoveOwnerServer(s.ctx, &beaverv1.RemoveOwnerServerRequest{Owner: whose.given(), Name: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(removed, removed.GetDelivery(), func() { s.linef("removed %s of %s", args[0], removed.GetServer().GetOwner()) })
		}),
	})
	whose.register(cmd, "the token's owner, or the deployment's org")
	return cmd
}

func (c *client) addServerCommand(whose *ownerFlags) *cobra.Command {
	var (
		request beaverv1.AddOwnerServerRequest
		header  = beaverv1.ServerAuth_HeaderSecret{Scheme: new("")}
		signIn  beaverv1.ServerAuth_OAuth
		signsIn bool
		only    []string
	)
	cmd := &cobra.Command{
		Use: "add NAME --url URL", Short: "Add a server, and print its sign-in link if it has one",
		Example: `  beaverctl server add docs --url https://docs.example.com/mcp --only search,read
  beaverctl server add crm --url https://crm.example.com/mcp --secret CRM_KEY --org acme
  beaverctl server add mail --url https://mail.example.com/mcp --oauth --user ops1`,
		Args: cli.Args("NAME"),
	}
	flags := cmd.Flags()
	cmd.RunE = c.run(func(s session, args []string) error {
		request.Owner, request.Name = whose.given(), args[0]
		request.Auth = &beaverv1.ServerAuth{Kind: &beaverv1.ServerAuth_None_{None: new(beaverv1.ServerAuth_None)}}
		switch {
		case !signsIn && proto.Size(&signIn) > 0:
			return errors.New("--scope and --provider need --oauth")
		case !flags.Changed("secret") && (flags.Changed("header") || flags.Changed("scheme")):
			return errors.New("--header and --scheme need --secret")
		case signsIn:
			request.Auth.Kind = &beaverv1.ServerAuth_Oauth{Oauth: &signIn}
		case flags.Changed("secret"):
			request.Auth.Kind = &beaverv1.ServerAuth_Secret{Secret: &header}
		}
		if flags.Changed("only") {
			request.Only = new(structpb.ListValue)
		}
		for _, tool := range only {
			request.Only.Values = append(request.Only.Values, structpb.NewStringValue(tool))
		}
		added, err := s.admin.AddOwnerServer(s.ctx, &request)
		if err != nil {
			return err
		}
		return s.delivered(added, added.GetDelivery(), func() { s.printLink(added.GetAuthorization(), "added "+args[0]) })
	})
	flags.StringVar(&request.Url, "url", "", "its Streamable HTTP endpoint: an https `URL` at a public address")
	flags.StringSliceVar(&only, "only", nil, "the `tools` to keep, with commas between (default: all)")
	flags.StringSliceVar(&request.Except, "except", nil, "the `tools` to drop")
	flags.StringVar(&header.Name, "secret", "", "send the owner's secret of this `name`")
	flags.StringVar(&header.Header, "header", "authorization", "the `header` that carries the secret")
	flags.StringVar(header.Scheme, "scheme", "Bearer", "the `word` before the secret; empty for none")
	flags.BoolVar(&signsIn, "oauth", false, "sign in with OAuth")
	flags.StringSliceVar(&signIn.Scopes, "scope", nil, "a `scope` to ask for; repeatable (default: what the server asks for)")
	flags.StringVar(&signIn.Provider, "provider", "", "use this configured `provider`, in place of the server's own sign-in")
	cmd.MarkFlagsMutuallyExclusive("secret", "oauth")
	cobra.CheckErr(cmd.MarkFlagRequired("url"))
	return cmd
}
