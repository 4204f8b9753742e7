package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/glob"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
)

// merge puts what the parents state ahead of the child's own nodes. Where a node
// can be restated it is the child's that stays, unless that would loosen a rule.
func merge(child *node, parents []*node) {
	wrap := child.named("wrap")[0]
	var inWrap, siblings []*node
	for _, parent := range parents {
		inWrap = append(inWrap, unstated(parent.named("wrap")[0].children, inWrap)...)
		siblings = append(siblings, slices.DeleteFunc(parent.children, func(n *node) bool { return n.Name == "wrap" })...)
	}
	inWrap = slices.DeleteFunc(inWrap, func(n *node) bool {
		return slices.Contains([]string{"allow-metacharacters", "provider", "action", "fetch"}, n.Name)
	})
	linkRestatedGrants(wrap.children, inWrap)
	inWrap = mergeRestrictions(wrap.children, inWrap)
	wrap.children = slices.Concat(unstated(inWrap, wrap.children), wrap.children)
	child.children = mergeSiblings(siblings, child.children)
}

// identity is the same for two nodes of a wrap when one replaces the other. It is
// empty for those that only ever add up, such as denials.
func (n *node) identity() string {
	switch words := n.argumentTexts(); {
	case n.Name == "spec" || n.Name == "base-url" || n.Name == "auth" || n.Name == "database":
		return n.Name
	case n.Name == "header" && len(words) > 0:
		return "header " + strings.ToLower(words[0])
	case n.Name == "can" && len(words) >= 2:
		return "can " + words[0] + " " + words[1]
	case n.overrides("can") && len(words) >= 3:
		return "can " + words[1] + " " + words[2]
	}
	return ""
}

func (n *node) argumentTexts() []string {
	texts := make([]string, len(n.Args))
	for i, arg := range n.Args {
		texts[i] = arg.Text
	}
	return texts
}

func byIdentity(nodes []*node) map[string]*node {
	found := map[string]*node{}
	for _, n := range nodes {
		if id := n.identity(); id != "" {
			found[id] = n
		}
	}
	return found
}

// unstated returns the nodes that no winner replaces.
func unstated(nodes, winners []*node) []*node {
	stated := byIdentity(winners)
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return stated[n.identity()] != nil })
}

func linkRestatedGrants(own, inherited []*node) {
	earlier := byIdentity(inherited)
	for _, n := range own {
		if n.Name == "can" || n.overrides("can") {
			n.replaces = earlier[n.identity()]
		}
	}
}

func (n *node) overrides(keyword string) bool {
	return n.Name == "override" && len(n.Args) > 0 && n.Args[0].Kind == kdl.String && n.Args[0].Text == keyword
}

// demote rewrites `override KEYWORD ...` as `KEYWORD ...`, once it has had its effect.
func (n *node) demote() { n.Name, n.Args = n.Args[0].Text, n.Args[1:] }

// mergeRestrictions returns inherited without the rules that the child narrows or
// overrides. Two parents' rules both stay, and both must hold.
func mergeRestrictions(own, inherited []*node) []*node {
	narrowed, overridden := map[string][]*node{}, map[string]*node{}
	for _, n := range own {
		if n.overrides("restrict") && len(n.Args) > 1 {
			n.demote()
			overridden[n.Args[0].Text] = n
		} else if n.Name == "restrict" && len(n.Args) > 2 {
			narrowed[n.Args[0].Text] = append(narrowed[n.Args[0].Text], n)
		}
	}
	met := map[string]bool{}
	inherited = slices.DeleteFunc(inherited, func(base *node) bool {
		if base.Name != "restrict" || len(base.Args) < 3 {
			return false
		}
		name, globs := base.Args[0].Text, base.argumentTexts()[2:]
		met[name] = true
		if overridden[name] != nil || narrowed[name] == nil {
			return overridden[name] != nil
		}
		if !slices.ContainsFunc(narrowed[name], func(n *node) bool { return glob.Within(n.argumentTexts()[2:], globs) }) {
			narrowed[name][0].errorf("this allows values of `%s` that the rule at %v refuses; narrow it, or write `override restrict` to widen on purpose",
				name, base.place())
		}
		return true
	})
	for name, n := range overridden {
		if !met[name] {
			n.errorf("no `restrict %s` is inherited, so there is nothing to override; remove `override`", name)
		}
	}
	return inherited
}

// mergeSiblings keeps every sibling, but for the few that a later file may restate.
func mergeSiblings(inherited, own []*node) []*node {
	var merged []*node
	latest := map[string]*node{}
	for _, n := range slices.Concat(inherited, own) {
		deliberate := n.overrides("rate-limit")
		if deliberate {
			n.demote()
		}
		key := n.Name
		if n.Name == "forward-header" && len(n.Args) > 0 {
			key += " " + strings.ToLower(n.Args[0].Text)
		} else if !slices.Contains([]string{"instructions", "server-info", "rate-limit", "circuit-breaker"}, n.Name) {
			merged = append(merged, n)
			continue
		}
		base := latest[key]
		restated := base != nil && base.tier != n.tier
		switch {
		case deliberate && !restated:
			n.errorf("no `rate-limit` is inherited, so there is nothing to override; remove `override`")
		case restated && n.Name == "rate-limit" && !deliberate && loosensRateLimit(n, base):
			n.errorf("this allows more calls than the limit at %v; tighten it, or write `override rate-limit` to loosen on purpose", base.place())
		case restated && n.Name == "forward-header" && base.flag("required"):
			n.setProp("required", kdl.Value{Kind: kdl.Bool, Text: "true"})
		}
		if restated {
			base.dropped = true
		}
		latest[key], merged = n, append(merged, n)
	}
	return slices.DeleteFunc(merged, func(n *node) bool { return n.dropped })
}

func (n *node) setProp(name string, value kdl.Value) {
	n.Props = slices.DeleteFunc(slices.Clone(n.Props), func(p kdl.Property) bool { return p.Name == name })
	n.Props = append(n.Props, kdl.Property{Name: name, Value: value, Pos: n.Pos})
}
