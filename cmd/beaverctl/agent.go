package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		Short:   "List and inspect the gateway's agents",
		Long:    "List and inspect the gateway's agents. An AGENT is ORG/NAME or ORG/@USER/NAME, and the\ndeployment's own org can be left off.",
		Example: "  beaverctl agent ls\n  beaverctl agent show @ops1/desk",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "ls", Short: "List the agents", Example: "  beaverctl agent ls", Args: cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListAgents(s.ctx, new(beaverv1.ListAgentsRequest))
			if err != nil {
				return err
			}
			var rows [][]string
			for _, a := range list.GetAgents() {
				rows = append(rows, []string{a.GetId(), strings.Join(a.GetLabels(), ","), decimal(a.GetHeld()), a.GetDescription()})
			}
			return s.show(list, func() { s.table("AGENT LABELS HELD DESCRIPTION", rows) })
		}),
	}, &cobra.Command{
		Use: "show AGENT", Short: "Show an agent's tools, policy, held calls and spend", Example: "  beaverctl agent show desk",
		Args: cli.Args("AGENT"), ValidArgsFunction: c.complete(agentIDs),
		RunE: c.run(func(s session, args []string) error {
			shown, err := s.admin.GetAgent(s.ctx, &beaverv1.GetAgentRequest{Agent: args[0]})
			if err != nil {
				return err
			}
			return s.show(shown, func() { s.printAgent(shown) })
		}),
	}, &cobra.Command{
		Use: "clear AGENT", Short: "Remove an agent's outside label, once its client has started afresh", Example: "  beaverctl agent clear desk",
		Args: cli.Args("AGENT"), ValidArgsFunction: c.complete(agentIDs),
		RunE: c.run(func(s session, args []string) error {
			cleared, err := s.admin.ClearAgent(s.ctx, &beaverv1.ClearAgentRequest{Agent: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(cleared, cleared.GetDelivery(), func() { s.linef("cleared %s", args[0]) })
		}),
	})
	return cmd
}

func (p printer) printAgent(shown *beaverv1.GetAgentResponse) {
	field := func(name string, values ...string) {
		if len(values) > 0 {
			p.linef("%-8s %s", name, strings.Join(values, ", "))
		}
	}
	field("agent", shown.GetDefinition().GetId())
	field("tools", shown.GetDefinition().GetTools()...)
	for _, server := range shown.GetServers() {
		field("server", strings.TrimSuffix(server.GetName()+" ("+server.GetState()+"): "+strings.Join(server.GetTools(), " "), ": "))
		if server.GetReason() != "" {
			field("", server.GetReason())
		}
	}
	field("missing", shown.GetMissing()...)
	for _, policy := range shown.GetPolicies() {
		field("policy", cmp.Or(policy.GetName(), "its own"))
		field("  deny", ruleTexts(policy.GetDeny())...)
		field("  ask", ruleTexts(policy.GetAsk())...)
		field("  allow", ruleTexts(policy.GetAllow())...)
		field("  allow after outside", ruleTexts(policy.GetAllowAfterOutside())...)
		if policy.GetDefault() != beaverv1.Effect_EFFECT_UNSPECIFIED {
			field("  else", strings.ToLower(strings.TrimPrefix(policy.GetDefault().String(), "EFFECT_")))
		}
		if policy.GetBudget() != nil {
			field("  budget", agent.DescribeBudget(policy.GetBudget()))
		}
	}
	field("labels", shown.GetLabels()...)
	for _, held := range shown.GetHeld() {
		field("held", held.GetId()+" "+held.GetTool())
	}
	var spend []string
	for _, tally := range shown.GetSpend() {
		spend = append(spend, agent.DescribePeriod(tally.GetPer())+" "+agent.Dollars(tally.GetSpentMicros()))
	}
	field("spend", spend...)
}

func ruleTexts(rules []*beaverv1.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.GetText())
	}
	return texts
}

func agentIDs(s session) (ids []cobra.Completion) {
	list, _ := s.admin.ListAgents(s.ctx, new(beaverv1.ListAgentsRequest))
	for _, a := range list.GetAgents() {
		ids = append(ids, a.GetId())
	}
	return ids
}
