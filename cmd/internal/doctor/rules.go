package doctor

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// rules warns of those that name a server and can match none of its tools.
func (e *examination) rules() {
	for _, policy := range e.Gateway.GetPolicies() {
		e.policy("policy "+policy.GetName(), policy)
	}
	for _, a := range e.Gateway.GetAgents() {
		e.policy("agent "+a.GetId(), a.GetRules())
	}
}

func (e *examination) policy(subject string, policy *beaverv1.Rules) {
	for _, rule := range slices.Concat(policy.GetDeny(), policy.GetAsk(), policy.GetAllow(), policy.GetAllowAfterOutside()) {
		name, pattern, _ := strings.Cut(rule.GetPattern(), "/")
		servers := e.Gateway.GetServers()
		at := slices.IndexFunc(servers, func(s *beaverv1.GatewayServer) bool { return s.GetName() == name || s.GetPrefix() == name })
		if strings.Contains(name, "*") {
			continue
		} else if at < 0 {
			e.add(Warn, subject, "%s names no server of config.yaml, so it binds only a pushed or added one", rule.GetPattern())
			continue
		}
		tools, listed := e.listed[servers[at].GetName()]
		if listed && !slices.ContainsFunc(tools, func(t *mcpclient.Tool) bool { return agent.Match(pattern, t.Name) }) {
			e.add(Warn, subject, "%s matches no tool", rule.GetPattern())
		}
	}
}
