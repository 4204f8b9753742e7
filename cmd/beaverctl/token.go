package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Create, list and revoke tokens",
		Example: "  beaverctl token create laptop --subject server:forgejo\n  beaverctl token ls",
	}
	cmd.AddCommand(c.createTokenCommand(), &cobra.Command{
		Use:     "ls",
		Short:   "List the tokens",
		Example: "  beaverctl token ls",
		Args:    cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListTokens(s.ctx, new(beaverv1.ListTokensRequest))
			if err != nil {
				return err
			}
			var rows [][]string
			for _, token := range list.GetTokens() {
				expires := localTime(token.GetExpires())
				if token.GetExpires().AsTime().Before(time.Now()) {
					expires += " (expired)"
				}
				rows = append(rows, []string{token.GetId(), token.GetName(), token.GetSubject(), localTime(token.GetCreated()), expires})
			}
			return s.show(list, func() { s.table("ID NAME SUBJECT CREATED EXPIRES", rows) })
		}),
	}, &cobra.Command{
		Use:               "revoke ID",
		Short:             "Revoke a token",
		Example:           "  beaverctl token revoke 3fa9c2d1e07b5a64",
		Args:              cli.Args("ID"),
		ValidArgsFunction: c.complete(tokenIDs),
		RunE: c.run(func(s session, args []string) error {
			revoked, err := s.admin.RevokeToken(s.ctx, &beaverv1.RevokeTokenRequest{Id: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(revoked, revoked.GetDelivery(), func() { s.linef("revoked %s; %s", args[0], describeDelivery(revoked.GetDelivery())) })
		}),
	})
	return cmd
}

func (c *client) createTokenCommand() *cobra.Command {
	var subject string
	lifetime := span(30 * day)
	cmd := &cobra.Command{
		Use:   "create NAME --subject SUBJECT",
		Short: "Create a token, and print it alone",
		Long: `Create a token, and print it alone. It is never shown again.

  server:NAME[,NAME...]   calls those servers' tools, on any worker
  agent:ID                acts as that agent, on any worker
  org:ORG                 manages that org's secrets, servers, accounts and approvals
  user:ORG/@USER          does the same for that user
  user:admin              does all that beaverctl can`,
		Example: `  beaverctl token create laptop --subject server:forgejo
  beaverctl token create ci --subject user:admin --expires-in 12h`,
		Args: cli.Args("NAME"),
		RunE: c.run(func(s session, args []string) error {
			seconds := uint32(min(time.Duration(lifetime).Seconds(), math.MaxUint32))
			created, err := s.admin.CreateToken(s.ctx, &beaverv1.CreateTokenRequest{Name: args[0], Subject: subject, ExpiresIn: &seconds})
			if err != nil {
				return err
			}
			return s.delivered(created, created.GetDelivery(), func() {
				s.linef("%s", created.GetSecret())
				if isTerminal(s.err) {
					fmt.Fprintf(s.err, "its id is %s, and it expires at %s\n", created.GetId(), localTime(created.GetExpires()))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&subject, "subject", "", "what the token opens")
	cmd.Flags().Var(&lifetime, "expires-in", "how long it lasts, from 1m to 366d")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("subject"), cmd.RegisterFlagCompletionFunc("subject", c.completeFlag(subjects))))
	return cmd
}

func subjects(s session) []cobra.Completion {
	offered := []cobra.Completion{"user:admin"}
	for _, name := range serverNames(s) {
		offered = append(offered, "server:"+name)
	}
	for _, id := range agentIDs(s) {
		offered = append(offered, "agent:"+id)
	}
	return offered
}

func tokenIDs(s session) (ids []cobra.Completion) {
	list, _ := s.admin.ListTokens(s.ctx, new(beaverv1.ListTokensRequest))
	for _, token := range list.GetTokens() {
		ids = append(ids, cobra.CompletionWithDesc(token.GetId(), token.GetName()))
	}
	return ids
}

const day = 24 * time.Hour

// span is a flag that holds a duration, which may also be whole days.
type span time.Duration

func (s *span) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if days, notDays := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); notDays == nil && strings.HasSuffix(text, "d") {
		duration, err = time.Duration(days)*day, nil
	}
	if err != nil || duration <= 0 {
		return errors.New("write a duration such as 90m, 12h or 30d")
	}
	*s = span(duration)
	return nil
}

func (s *span) String() string {
	if duration := time.Duration(*s); duration%day != 0 || duration == 0 {
		return duration.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*s)/day)
}

func (*span) Type() string { return "duration" }
