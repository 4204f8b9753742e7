package guardfile

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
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
		if c.serves(g) && g.tier.inherits(n.tier) {
			c.checkWrittenPath(n, g, name, globs)
		}
		for _, argument := range g.spelling(name) {
			used = true
			c.bind(n, g, &beaverv1.Restriction{Argument: argument, Globs: globs})
			require(n, g, argument.GetKeys())
		}
		used = c.checkWrittenQuery(n, g, name, globs) || used
	}
	used = c.restrictPins(n, name, globs) || used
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
		n.unknown(n.Args[0].Pos, "parameter", name, keysOf(n, known))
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
// forbids. It reports whether there is one of that name.
func (c *compiler) restrictPins(n *node, name string, globs []string) (found bool) {
	for _, pin := range c.root.named("pin") {
		for _, query := range pin.named("query") {
			if len(pin.Args) == 0 || len(query.Args) == 0 || !spelledAs(query.Args[0].Text, name) {
				continue
			}
			if g := c.grantsNamed[pin.Args[0].Text]; g != nil {
				found = true
				c.bind(n, g, &beaverv1.Restriction{Argument: &beaverv1.ArgumentPath{Keys: []string{query.Args[0].Text}}, Globs: globs})
			}
		}
	}
	return found
}

// checkWrittenPath keeps a tier from dodging its base's rule by writing a value, or
// another name, where a base's path has the parameter.
func (c *compiler) checkWrittenPath(n *node, g *grant, name string, globs []string) {
	ours := strings.FieldsFunc(g.tool.GetHttp().GetPath(), isSlash)
	for _, template := range c.index().routes.templatesOf(g.tool.GetHttp()) {
		at := slices.Index(strings.FieldsFunc(template.path, isSlash), "{"+name+"}")
		if at < 0 || at >= len(ours) || spelledAs(ours[at], "{"+name+"}") {
			continue
		}
		if value, _ := url.PathUnescape(ours[at]); strings.Contains(value, "{") || !allows(globs, value) {
			g.errorf("this has `%s` where %s has `{%s}`, so the rule at %v would not bind it; write `{%[3]s}`, or grant it in the base", ours[at], template.path, name, n.place())
			return
		}
	}
}

func isSlash(r rune) bool { return r == '/' }

func allows(globs []string, value string) bool {
	return control.Restrictions{{Argument: &beaverv1.ArgumentPath{Keys: []string{""}}, Globs: globs}}.Allow("", value)
}

// checkWrittenQuery holds a query that is written into a path to the rule. It reports
// whether that query has the name.
func (c *compiler) checkWrittenQuery(n *node, g *grant, name string, globs []string) (found bool) {
	for _, parameter := range g.tool.GetHttp().GetQuery() {
		text := parameter.GetValue().GetText()
		if text == nil || !spelledAs(parameter.GetName(), name) {
			continue
		}
		found = true
		switch parts := text.GetParts(); {
		case !c.serves(g), len(parts) == 1 && parts[0].GetArgument() != nil:
		case len(parts) > 1:
			g.errorf("this builds `%s` from parts, which the rule at %v cannot check; write `%s={%s}`", name, n.place(), name, name)
		case !allows(globs, rawjson.Text(call.Arguments{}.Evaluate(parameter.GetValue()))):
			g.errorf("this fixes `%s` to a value that the rule at %v refuses; make it match %s", name, n.place(), strings.Join(globs, " or "))
		}
	}
	return found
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
