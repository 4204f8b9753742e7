package guardfile

import (
	"path"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// restriction reads a `restrict`, or returns "" after a fault.
func restriction(n *node) (name string, globs []string) {
	words := n.words(3, unbounded, `PARAMETER matches "GLOB"...`)
	if words == nil || n.oneOf(n.Args[1], "word", "matches") == "" {
		return "", nil
	}
	for _, glob := range n.Args[2:] {
		if _, err := path.Match(glob.Text, ""); err != nil {
			n.errorAt(glob.Pos, "this glob is malformed, so it would match nothing; close each `[`, and write `\\\\` before a literal one")
		}
	}
	return words[0], words[2:]
}

func (c *compiler) bind(n *node, g *grant, rule *beaverv1.Restriction) {
	g.tool.Controls.Restrictions = append(g.tool.Controls.Restrictions, rule)
	c.note(n, g.tool, control.RuleOf(rule))
}

func (c *compiler) restrict(n *node) {
	name, globs := restriction(n)
	if name == "" {
		return
	}
	used, grants := false, c.mentions().of(name)
	for _, g := range grants {
		if c.serves(g) && g.tier.answersTo(n.tier) {
			c.checkWrittenPath(n, g, name, globs)
			c.checkFilterKept(n, g, name)
		}
		for _, argument := range g.spelling(name) {
			used = true
			c.bind(n, g, &beaverv1.Restriction{Argument: argument, Globs: globs})
			require(n, g, argument.GetKeys())
		}
		used = c.checkWrittenQuery(n, g, name, globs) || used
		used = c.checkWrittenArguments(n, g, name, globs) || used
		used = c.restrictPins(n, g, name, globs) || used
	}
	switch used = c.restrictKeys(n, grants, name, globs, used); {
	case used || c.mentions().incomplete:
	case n.inherited():
		n.drop("no tool here has a parameter `%s`", name)
	default:
		n.unknown(n.Args[0].Pos, "parameter", name, keysOf(n, c.mentions().parameters))
	}
}

// spelledAs lets `restrict owner` bind what is sent as owner, Owner or owner[].
func spelledAs(sent, name string) bool {
	return strings.EqualFold(sent, name) || strings.EqualFold(strings.TrimSuffix(sent, "[]"), name)
}

// spelling returns the arguments that go by some spelling of the name, each once.
func (g *grant) spelling(name string) (arguments []*beaverv1.ArgumentPath) {
	for sent, found := range g.sentAs {
		if spelledAs(sent, name) {
			arguments = append(arguments, found...)
		}
	}
	compare := func(a, b *beaverv1.ArgumentPath) int { return slices.Compare(a.GetKeys(), b.GetKeys()) }
	slices.SortFunc(arguments, compare)
	return slices.CompactFunc(arguments, func(a, b *beaverv1.ArgumentPath) bool { return compare(a, b) == 0 })
}

// restrictPins holds a pinned parameter to the rule, or a tier could pin what its base
// forbids. It reports whether the grant has one of that name.
func (c *compiler) restrictPins(n *node, g *grant, name string, globs []string) (found bool) {
	for _, pinned := range c.mentions().pinned[g] {
		if spelledAs(pinned, name) {
			found = true
			c.bind(n, g, &beaverv1.Restriction{Argument: &beaverv1.ArgumentPath{Keys: []string{pinned}}, Globs: globs})
		}
	}
	return found
}

// restrictKeys binds the places where a name can be sent other than as an argument
// of its own: inside an object, and in a fixed body. It reports whether the rule
// is in use, which it is if it already binds an argument.
func (c *compiler) restrictKeys(n *node, grants []*grant, name string, globs []string, bindsArgument bool) bool {
	rule := &beaverv1.KeyRestriction{Key: name, Globs: globs}
	used := bindsArgument
	var bound []*grant
	for _, g := range grants {
		declared, open := schema.HoldsKey(g.tool.GetInput(), name)
		if declared || open {
			bound = append(bound, g)
		}
		fixed := checkFixedKeys(g, n, rule, c.serves(g))
		used = used || declared || fixed
	}
	if !used {
		return false
	}
	for _, g := range bound {
		g.tool.Input.KeyRestrictions = append(g.tool.Input.KeyRestrictions, rule)
		c.note(n, g.tool, schema.RuleOf(rule))
	}
	return true
}

// incomplete reports whether a fault may have cost the grant some of its inputs.
func (g *grant) incomplete() bool {
	return g.failed || slices.ContainsFunc(g.children, func(n *node) bool { return n.failed })
}

// require makes a restricted argument required, since an upstream may read a
// missing filter as "all".
func require(n *node, g *grant, keys []string) {
	s := g.tool.GetInput()
	for _, key := range keys {
		at := slices.IndexFunc(s.GetProperties(), func(p *beaverv1.Property) bool { return p.GetName() == key })
		if at < 0 {
			return
		}
		s.Properties[at].Required, s = true, s.GetProperties()[at].GetSchema()
	}
	if s.GetType() == beaverv1.Type_TYPE_OBJECT || s.GetItems().GetType() == beaverv1.Type_TYPE_OBJECT {
		n.warnf("in `%s` this input holds an object, which no glob matches, so every call is refused", g.tool.GetName())
	}
}

// drop takes an inherited node out of the policy, with a warning.
func (n *node) drop(reason string, args ...any) {
	n.dropped = true
	n.warnf("the inherited `"+n.Name+"` is dropped, since "+reason, args...)
}
