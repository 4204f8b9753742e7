package guardfile

import (
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (g *inlineGrant) set(n *node) {
	for _, member := range fixedMembers(n) {
		name := member.GetName()
		if g.inputs[name] != nil || g.targets[name] {
			n.errorf("`%s` is fixed here and is also an input, which would then be ignored; remove one", name)
		}
		if at, stated := g.fixedAt[name]; stated {
			g.fixed[at] = member
		} else {
			g.fixedAt[name], g.fixed = len(g.fixed), append(g.fixed, member)
		}
	}
}

// fixedMembers reads a node's properties and children as the members of an object.
func fixedMembers(n *node) (members []*beaverv1.Member) {
	n.readBlock = true
	seen := map[string]bool{}
	add := func(at *node, name, json string) {
		if seen[name] {
			at.errorf("the key `%s` is stated twice; keep one", name)
		}
		seen[name], members = true, append(members, &beaverv1.Member{Name: name, Value: ir.Constant(json)})
	}
	for _, p := range n.Props {
		add(n, p.Name, n.json(p.Value))
	}
	n.anyProps = true
	for _, child := range n.children {
		add(child, child.Name, fixedValue(child))
		child.finish()
	}
	if members == nil {
		n.errorf("this `%s` fixes nothing; write `%s key=\"value\"`", n.Name, n.Name)
	}
	return members
}

// fixedValue reads one argument as a scalar, several as an array, and children as an object.
func fixedValue(n *node) string {
	n.readArgs = true
	if len(n.Props) > 0 || len(n.Args) > 0 == (len(n.children) > 0) {
		n.errorf("a key in a block takes either values or a block; write `%s \"value\"` or `%s { key \"value\" }`", n.Name, n.Name)
		return "null"
	}
	if len(n.children) > 0 {
		object := []byte("{")
		for _, member := range fixedMembers(n) {
			object = append(rawjson.AppendName(object, member.GetName()), member.GetValue().GetConstantJson()...)
		}
		return string(object) + "}"
	}
	values := make([]string, len(n.Args))
	for i, arg := range n.Args {
		values[i] = n.json(arg)
	}
	if len(values) == 1 {
		return values[0]
	}
	return "[" + strings.Join(values, ",") + "]"
}
