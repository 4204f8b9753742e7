package guardfile

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// A restriction also binds the values that the file itself would send.

// checkWrittenPath keeps a tier from dodging its base's rule by writing a value, or
// another name, where a base's path has the parameter.
func (c *compiler) checkWrittenPath(n *node, g *grant, name string, globs []string) {
	ours := strings.FieldsFunc(g.tool.GetHttp().GetPath(), isSlash)
	for _, template := range c.templatesOf(g) {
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

// templatesOf returns the paths that g's is a case of, those of the grants that it restates included.
func (c *compiler) templatesOf(g *grant) []*inlineRoute {
	ours := routeOf(g.tool.GetHttp())
	templates := c.index().routes.templatesOf(ours)
	for _, earlier := range g.restates {
		if theirs := routeOf(earlier.tool.GetHttp()); theirs.covers(ours) {
			templates = append(templates, theirs)
		}
	}
	return templates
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
			g.refuseFixed(n, name, globs)
		}
	}
	return found
}

// checkFixedKeys keeps a tier from fixing a value that a restriction would refuse
// from a caller. It reports whether the grant fixes the key at all.
func checkFixedKeys(g *grant, n *node, rule *beaverv1.KeyRestriction, served bool) bool {
	fixed := call.Arguments{{Name: "body", JSON: fixedBody(g)}}
	if rawjson.IsEmpty(fixed[0].JSON) || schema.RestrictKey(&beaverv1.KeyRestriction{Key: rule.GetKey()}, fixed) == nil {
		return false // With no globs, a rule refuses the key wherever it finds it.
	}
	if served && schema.RestrictKey(rule, fixed) != nil {
		g.refuseFixed(n, rule.GetKey(), rule.GetGlobs())
	}
	return true
}

func (g *grant) refuseFixed(rule *node, name string, globs []string) {
	g.errorf("this fixes `%s` to a value that the rule at %v refuses; make it match %s", name, rule.place(), strings.Join(globs, " or "))
}

func fixedBody(g *grant) []byte {
	members := slices.DeleteFunc(slices.Clone(g.tool.GetHttp().GetBody().GetObject().GetMembers()), func(m *beaverv1.Member) bool {
		return m.GetValue().GetConstantJson() == ""
	})
	return call.Arguments{}.Evaluate(ir.Object(members, false))
}
