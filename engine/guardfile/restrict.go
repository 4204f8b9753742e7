package guardfile

import (
	"maps"
	"path"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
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
	used := false
	for _, g := range c.offered {
		for _, argument := range g.sentAs[name] {
			used = true
			c.bind(n, g, &beaverv1.Restriction{Argument: argument, Globs: globs})
			require(n, g, argument.GetKeys())
		}
	}
	switch used = c.restrictKeys(n, name, globs, used); {
	case used || slices.ContainsFunc(c.offered, (*grant).incomplete):
	case n.inherited():
		n.drop("no tool here has a parameter `%s`", name)
	default:
		known := map[string]bool{}
		for _, g := range c.offered {
			for name := range g.sentAs {
				known[name] = true
			}
		}
		n.unknown(n.Args[0].Pos, "parameter", name, slices.Sorted(maps.Keys(known)))
	}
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
