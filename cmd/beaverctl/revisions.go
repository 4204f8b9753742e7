package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// nameAndRevisions accepts a name, and up to that many revisions.
func nameAndRevisions(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for i := 1; i < min(len(args), most+1); i++ {
			if revisionAt(args, i) == 0 {
				return fmt.Errorf("%q is not a revision; `beaverctl history %s` lists them", args[i], args[0])
			}
		}
		if len(args) > 1 {
			args = append(args[:1:1], args[min(len(args), most+1):]...)
		}
		return cli.Args("NAME")(cmd, args)
	}
}

// revisionAt returns 0 for an argument that is missing or is no revision.
func revisionAt(args []string, i int) uint32 {
	if i >= len(args) {
		return 0
	}
	number, _ := strconv.ParseUint(args[i], 10, 32)
	return uint32(number)
}

func (c *client) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "history NAME",
		Short:             "List a server's revisions",
		Example:           "  beaverctl history forgejo",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			history, err := s.admin.ListRevisions(s.ctx, &beaverv1.ListRevisionsRequest{Name: args[0]})
			if err != nil {
				return err
			}
			states := map[uint32]string{history.GetCurrent(): "current", history.GetCanary(): "canary"}
			var rows [][]string
			for _, r := range history.GetRevisions() {
				rows = append(rows, []string{decimal(r.GetRevision()), states[r.GetRevision()], localTime(r.GetPushed()), r.GetPushedBy(), decimal(len(r.GetTools())), describeAccess(r), r.GetNote()})
			}
			return s.show(history, func() { s.table("REVISION STATE PUSHED BY TOOLS ACCESS NOTE", rows) })
		}),
	}
}

func (c *client) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff NAME [FROM [TO]]",
		Short: "Compare what two revisions allow",
		Long: `Compare what two revisions allow. TO defaults to the canary, or else the current
revision, and FROM to the one that TO replaced.

It exits 0 if nothing widens, 2 if something does, and 1 on an error.`,
		Example:           "  beaverctl diff forgejo\n  beaverctl diff forgejo 2 5",
		Args:              nameAndRevisions(2),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			compared, err := s.admin.DiffRevisions(s.ctx, &beaverv1.DiffRevisionsRequest{Name: args[0], From: revisionAt(args, 1), To: revisionAt(args, 2)})
			if err != nil {
				return err
			}
			err = s.show(compared, func() {
				s.lines(compared.GetDiff().GetText())
				s.linef("from revision %d, revision %d %s", compared.GetFrom(), compared.GetTo(), cmp.Or(widensText(compared.GetDiff()), "widens nothing"))
			})
			if err == nil && compared.GetDiff().GetWidens() {
				return cli.Exit(2)
			}
			return err
		}),
	}
}

func (c *client) rollbackCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rollback NAME [REVISION]",
		Short: "Go back to an earlier revision",
		Long: `Make a copy of an earlier revision the next one, with the access that it had.
It defaults to the one that the current revision replaced.`,
		Example:           "  beaverctl rollback forgejo\n  beaverctl rollback forgejo 3",
		Args:              nameAndRevisions(1),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			rolled, err := s.admin.Rollback(s.ctx, &beaverv1.RollbackRequest{Name: args[0], Revision: revisionAt(args, 1)})
			if err != nil {
				return err
			}
			return s.delivered(rolled, rolled.GetDelivery(), func() {
				s.lines(rolled.GetDiff().GetText())
				s.linef("%s; %s", describeRevision(rolled.GetServer(), rolled.GetUnchanged()), describeDelivery(rolled.GetDelivery()))
			})
		}),
	}
}
