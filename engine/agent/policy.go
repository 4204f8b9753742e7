package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Layer is one of the policies that bind an agent.
type Layer struct {
	*beaverv1.Rules
	// Level is "*", "org" or "agent".
	Level string
	// Payer is the org or agent whose spend its budget bounds.
	Payer string
}

// Policy is every layer that binds an agent, outermost first.
type Policy []Layer

// PolicyOf returns the layers of an agent.
func (c *Config) PolicyOf(agent *beaverv1.Agent) (policy Policy) {
	add := func(level, payer, name string, inline *beaverv1.Rules) {
		if name != "" { // The compiler has checked the name. Were it wrong, nothing would run.
			inline = cmp.Or(c.policies[name], &beaverv1.Rules{Name: name, Default: beaverv1.Effect_EFFECT_DENY})
		}
		if inline != nil {
			policy = append(policy, Layer{inline, level, payer})
		}
	}
	org := OrgOf(agent.GetId())
	add("*", org, c.orgs["*"].GetPolicy(), nil)
	add("org", org, c.orgs[org].GetPolicy(), nil)
	add("agent", agent.GetId(), agent.GetPolicy(), agent.GetRules())
	return policy
}

// Subject is a tool, as rules see it.
type Subject struct {
	// Names are "SERVER/TOOL", under the server's name and under its prefix.
	Names []string
	// Aliases name it through other servers at the same host. They can only restrict.
	Aliases []string
	Gated   bool
	// Whoever adds a server chooses its name, so the name must not earn it an allow that
	// was meant for another. Personal is set for a user's server, and Namesake for
	// one that has a name which a farther server has too.
	Personal, Namesake bool
	// dropped is set for a group's member that `except` names.
	dropped bool
}

// Member returns a group as it stands when one of its members is called. A manifest
// may group its tools at any push, so what restricts a tool by name must still bind it.
func (s Subject) Member(server *beaverv1.GatewayServer, name string) Subject {
	s.Aliases = slices.Concat(s.Aliases, Qualify(append(NamesOf(server), server.GetPushed()), name))
	s.Gated, s.dropped = s.Gated || Gates(server, name, true), s.dropped || MatchAny(server.GetExcept(), name)
	return s
}

// Verdict is what a policy makes of a call. The zero value runs it.
type Verdict struct {
	// Deny and Ask are reasons.
	Deny, Ask string
	// AskIfOutside holds the call if the agent has the label.
	AskIfOutside bool
}

// Judge lets any layer's refusal win, and then any layer's question.
func (p Policy) Judge(tool *Subject, arguments call.Arguments) (v Verdict) {
	if tool.dropped {
		return Verdict{Deny: "that action is not offered"}
	}
	named := false
	for _, layer := range p {
		if rule := tool.restrictedBy(layer.GetDeny(), arguments); rule != nil {
			return Verdict{Deny: cmp.Or(rule.GetMessage(), "the policy denies "+rule.GetText())}
		}
		switch rule := tool.restrictedBy(layer.GetAsk(), arguments); {
		case rule != nil:
			v.Ask = cmp.Or(v.Ask, rule.GetMessage(), "The policy asks before "+rule.GetText()+".")
		case allows(layer.GetAllowAfterOutside(), tool.namesIn(layer), arguments):
			named = true
		case allows(layer.GetAllow(), tool.namesIn(layer), arguments):
			named, v.AskIfOutside = true, tool.Gated
		case layer.GetDefault() == beaverv1.Effect_EFFECT_DENY:
			return Verdict{Deny: "the policy denies whatever it does not allow"}
		case layer.GetDefault() == beaverv1.Effect_EFFECT_ASK:
			v.Ask = cmp.Or(v.Ask, "The policy asks before whatever it does not allow.")
		case (tool.Personal || tool.Namesake) && allows(layer.GetAllow(), tool.Names, arguments): // It earns nothing, but still narrows.
			v.AskIfOutside = tool.Gated
		}
	}
	if tool.Gated && !named {
		v.Ask = cmp.Or(v.Ask, "The tool is gated, and no rule allows this call.")
	}
	return v
}

func (s *Subject) restrictedBy(rules []*beaverv1.Rule, arguments call.Arguments) *beaverv1.Rule {
	for _, rule := range rules {
		if (names(rule, s.Names) || names(rule, s.Aliases)) && holds(rule, arguments, true) {
			return rule
		}
	}
	return nil
}

// namesIn returns the names under which a layer can allow the tool. With no server
// in it, a name matches only a rule that is for any server.
func (s *Subject) namesIn(layer Layer) []string {
	if !s.Namesake && (!s.Personal || layer.Level == "agent") {
		return s.Names
	}
	return []string{s.Names[0][strings.IndexByte(s.Names[0], '/'):]}
}

func allows(rules []*beaverv1.Rule, candidates []string, arguments call.Arguments) bool {
	return slices.ContainsFunc(rules, func(rule *beaverv1.Rule) bool { return names(rule, candidates) && holds(rule, arguments, false) })
}

func names(rule *beaverv1.Rule, candidates []string) bool {
	return slices.ContainsFunc(candidates, func(name string) bool { return Match(rule.GetPattern(), name) })
}
