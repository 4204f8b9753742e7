package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// restrictKeys binds the places where a name can be sent other than as an argument
// of its own: inside an object, and in a fixed body. It reports whether the rule
// is in use, which it is if it already binds an argument.
func (c *compiler) restrictKeys(n *node, name string, globs []string, bindsArgument bool) bool {
	rule := &beaverv1.KeyRestriction{Key: name, Globs: globs}
	used := bindsArgument
	var bound []*grant
	for _, g := range c.offered {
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

// checkFixedKeys keeps a tier from fixing a value that a restriction would refuse
// from a caller. It reports whether the grant fixes the key at all.
func checkFixedKeys(g *grant, n *node, rule *beaverv1.KeyRestriction, served bool) bool {
	members := slices.DeleteFunc(slices.Clone(g.tool.GetHttp().GetBody().GetObject().GetMembers()), func(m *beaverv1.Member) bool {
		return m.GetValue().GetConstantJson() == ""
	})
	fixed := call.Arguments{{Name: "body", JSON: call.Arguments{}.Evaluate(object(members, false))}}
	if rawjson.IsEmpty(fixed[0].JSON) || schema.RestrictKey(&beaverv1.KeyRestriction{Key: rule.GetKey()}, fixed) == nil {
		return false // With no globs, a rule refuses the key wherever it finds it.
	}
	if served && schema.RestrictKey(rule, fixed) != nil {
		g.errorf("this fixes `%s` to a value that the rule at %v refuses; make it match %s", rule.GetKey(), n.place(), strings.Join(rule.GetGlobs(), " or "))
	}
	return true
}
