package gateway

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	// frontMatter keeps the opening line in its group, so that YAML counts lines as the file does.
	frontMatter = regexp.MustCompile(`(?s)\A(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|\z)`)
	strayKey    = regexp.MustCompile(`(?m)^(tools|policy|org|user):`)
	plainName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
)

// modelKeys configure a model loop, which is the client's here.
var modelKeys = strings.Fields("model models triggers schedule channels skills memory temperature thinking reasoning " +
	"effort max_tokens max_turns max_steps context compaction subagents agents sandbox workspace output color")

func (c *compiler) agent(name string, source []byte) {
	var head []byte
	if match := frontMatter.FindSubmatch(source); match != nil {
		head, source = match[1], source[len(match[0]):]
	} else if strings.HasPrefix(strings.TrimSpace(string(source)), "---") {
		c.fileErrorf(name, "its front matter never ends; add a line of `---` after it")
		return
	} else if key := strayKey.FindSubmatch(source); key != nil {
		c.fileErrorf(name, "it has `%s:` but no front matter, so the defaults would apply; put the keys first, between two lines of `---`", key[1])
		return
	}
	a := &beaverv1.Agent{Instructions: strings.TrimSpace(string(source)), Tools: c.defaults.GetTools(), GovernedBy: c.defaults.GetGovernedBy()}
	var own, org, user string
	known := fields{
		"name": func(v value) { own = v.matching(plainName.MatchString, "an agent") },
		"user": func(v value) {
			user = "/@" + strings.TrimPrefix(v.matching(func(text string) bool { return plainName.MatchString(strings.TrimPrefix(text, "@")) }, "a user"), "@")
		},
		"org": func(v value) {
			if org = v.text(); !c.declared[org] {
				v.Errorf("`orgs` in config.yaml does not declare this org; %s", diagnostic.SuggestKey(&c.faults, org, c.declared))
			}
		},
		"description": func(v value) { a.Description = v.text() },
		"tools":       func(v value) { a.Tools = v.grants() },
		"policy":      func(v value) { v.govern(a) },
	}
	for _, key := range modelKeys {
		known[key] = func(v value) { v.Warnf("is ignored, since the client runs the model") }
	}
	root := c.parse(name, head)
	if root.read(known); root.Member("tools").Is(yamltree.Null) { // Its last entry has been taken out.
		a.Tools = nil
	}
	if stem := strings.TrimSuffix(path.Base(name), ".md"); own == "" && plainName.MatchString(stem) {
		own = stem
	} else if own == "" {
		c.fileErrorf(name, "its name cannot name an agent; give it a `name` of letters, digits, '_', '.' and '-'")
	}
	a.Id = cmp.Or(org, c.result.Gateway.GetOrg()) + user + "/" + own
	if other, taken := c.agents[a.GetId()]; taken {
		c.fileErrorf(name, "%s defines the agent %s too; rename one", c.show(other), a.GetId())
	}
	c.agents[a.GetId()], c.result.Gateway.Agents = name, append(c.result.Gateway.Agents, a)
}

func (v value) govern(a *beaverv1.Agent) {
	if v.Is(yamltree.Mapping) {
		a.GovernedBy = &beaverv1.Agent_Rules{Rules: v.policy("")}
	} else {
		a.GovernedBy = &beaverv1.Agent_Policy{Policy: v.policyName()}
	}
}

func (v value) grants() (entries []string) {
	for _, item := range v.items() {
		entry := item.text()
		server, pattern, _ := strings.Cut(entry, "/")
		if entry != "*" && (pattern == "" || strings.Contains(pattern, "(") || server != "servers" && agent.CheckServerName(server) != nil) {
			item.Errorf("this grants no tool; write SERVER/TOOL, SERVER/*, servers/* or \"*\"")
		}
		entries = append(entries, entry)
	}
	return entries
}
