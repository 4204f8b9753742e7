package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) lsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Short:   "List the servers",
		Example: "  beaverctl ls\n  beaverctl ls --json",
		Args:    cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListServers(s.ctx, new(beaverv1.ListServersRequest))
			if err != nil {
				return err
			}
			canaries := map[string]string{}
			for _, rollout := range list.GetRollouts() {
				canaries[rollout.GetCanary().GetName()] = fmt.Sprintf("%d on %d%%", rollout.GetCanary().GetRevision(), rollout.GetPercent())
			}
			var rows [][]string
			for _, server := range list.GetServers() {
				rows = append(rows, []string{server.GetName(), decimal(server.GetRevision()), canaries[server.GetName()], decimal(len(server.GetTools())), describeAccess(server), localTime(server.GetPushed())})
			}
			return s.show(list, func() { s.table("NAME REVISION CANARY TOOLS ACCESS PUSHED", rows) })
		}),
	}
}

func (c *client) getCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "get NAME [REVISION]",
		Short:             "Print a server's policy, with its literal credentials masked",
		Example:           "  beaverctl get forgejo\n  beaverctl get forgejo 3 --json",
		Args:              nameAndRevisions(1),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			got, err := s.admin.GetServer(s.ctx, &beaverv1.GetServerRequest{Name: args[0], Revision: revisionAt(args, 1)})
			if err != nil {
				return err
			}
			return s.show(got, func() { fmt.Fprint(s.out, got.GetSource()) })
		}),
	}
}

func (c *client) rmCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "rm NAME",
		Short:             "Remove a server, with its revisions and its tokens",
		Example:           "  beaverctl rm forgejo",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			removed, err := s.admin.RemoveServer(s.ctx, &beaverv1.RemoveServerRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(removed, removed.GetDelivery(), func() {
				s.linef("removed %s and %s; %s", args[0], count(len(removed.GetRevokedTokens()), "token"), describeDelivery(removed.GetDelivery()))
			})
		}),
	}
}

func (c *client) workersCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "workers",
		Short:   "List the connected workers, and what they reject",
		Example: "  beaverctl workers",
		Args:    cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListWorkers(s.ctx, new(beaverv1.ListWorkersRequest))
			if err != nil {
				return err
			}
			var rows [][]string
			for _, worker := range list.GetWorkers() {
				rows = append(rows, []string{worker.GetName(), worker.GetAddress(), worker.GetVersion(), localTime(worker.GetConnected()), describeWorker(worker)})
			}
			return s.show(list, func() { s.table("NAME ADDRESS VERSION CONNECTED STATE", rows) })
		}),
	}
}

func describeWorker(worker *beaverv1.Worker) string {
	var states []string
	if !worker.GetCurrent() {
		states = append(states, "behind")
	}
	for _, rejection := range worker.GetRejected() {
		states = append(states, "rejects "+rejection.GetItem()+": "+describeRejection(rejection))
	}
	if states == nil {
		return "current"
	}
	return strings.Join(states, "; ")
}
