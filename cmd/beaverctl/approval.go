package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) approvalCommand() *cobra.Command {
	var remark string
	approve := &cobra.Command{
		Use: "approve AGENT CALL", Short: "Let a held call run, once, with exactly its arguments",
		Example: `  beaverctl approval approve desk 3fa9c2d1e07b5a64 --note "Only this once."`,
		Args:    cli.Args("AGENT", "CALL"), ValidArgsFunction: c.complete(agentIDs),
		RunE: c.run(func(s session, args []string) error {
			decided, err := s.admin.ApproveInterrupt(s.ctx, &beaverv1.ApproveInterruptRequest{Agent: args[0], Id: args[1], Note: remark})
			if err != nil {
				return err
			}
			return s.show(decided, func() { s.linef("approved %s", args[1]) })
		}),
	}
	approve.Flags().StringVar(&remark, "note", "", "`text` to send back with the result")
	deny := &cobra.Command{
		Use: "deny AGENT CALL", Short: "Refuse a held call",
		Example: `  beaverctl approval deny desk 3fa9c2d1e07b5a64 --reason "Wrong customer."`,
		Args:    cli.Args("AGENT", "CALL"), ValidArgsFunction: c.complete(agentIDs),
		RunE: c.run(func(s session, args []string) error {
			decided, err := s.admin.DenyInterrupt(s.ctx, &beaverv1.DenyInterruptRequest{Agent: args[0], Id: args[1], Reason: remark})
			if err != nil {
				return err
			}
			return s.show(decided, func() { s.linef("denied %s", args[1]) })
		}),
	}
	deny.Flags().StringVar(&remark, "reason", "", "`text` to tell the caller")

	cmd := &cobra.Command{Use: "approval", Short: "List and decide held calls", Example: "  beaverctl approval ls\n" + approve.Example}
	cmd.AddCommand(approve, deny, &cobra.Command{
		Use: "ls", Short: "List the held calls, with their arguments", Example: "  beaverctl approval ls", Args: cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListInterrupts(s.ctx, new(beaverv1.ListInterruptsRequest))
			if err != nil {
				return err
			}
			if list.GetMore() {
				s.warnf("some calls are left out for their size; decide these to see them")
			}
			return s.show(list, func() { s.printHeld(list.GetInterrupts()) })
		}),
	})
	return cmd
}

func (p printer) printHeld(calls []*beaverv1.HeldCall) {
	if calls == nil {
		p.linef("no call is held")
	}
	for _, held := range calls {
		i := held.GetInterrupt()
		p.linef("%s %s  %s  (%s, since %s)", held.GetAgent().GetId(), i.GetId(), i.GetTool(), i.GetReason(), localTime(i.GetCreated()))
		p.linef("  %s", i.GetMessage())
		p.lines("  " + strings.ReplaceAll(rawjson.Readable([]byte(i.GetArguments())), "\n", "\n  "))
	}
}
