package guardfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var mapName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// maxMapDepth keeps a source within the nesting that a call's arguments may have.
const maxMapDepth = 100

func (g *inlineGrant) bodyNode(n *node) {
	if n.isBlock() {
		n.read(many("field object array", func(n *node) { g.bodyField(n, field(n)) }), many("map", g.mapping))
	}
	for _, name := range n.flatNames() {
		g.bodyField(n, &beaverv1.Property{Name: name, Schema: anyOf("string")})
	}
}

func (g *inlineGrant) bodyField(n *node, input *beaverv1.Property) {
	g.checkBodyKind(n, false)
	g.declare(g.grant, n, input)
	g.body = append(g.body, &beaverv1.Member{Name: input.GetName(), Value: ir.Argument(input.GetName())})
}

func (g *inlineGrant) checkBodyKind(n *node, mapped bool) {
	if len(g.body) > 0 && g.mapped != mapped {
		n.errorf("a body is made of either fields or `map` lines; use one kind")
	}
	g.mapped = g.mapped || mapped
}

func (g *inlineGrant) mapping(n *node) {
	g.checkBodyKind(n, true)
	n.need("to", `"NAME"`)
	source, target := n.word(`"a.b" to="NAME"`), n.option("to")
	leaf := anyOf(cmp.Or(n.optionOf("type", allTypes...), "string"))
	if leaf.GetType() == beaverv1.Type_TYPE_ARRAY {
		leaf = array(n, slices.Concat(scalarTypes, []string{"any"}))
	}
	leaf.Description = n.option("describe")
	keys := strings.Split(source, ".")
	switch {
	case n.failed:
	case len(keys) > maxMapDepth || slices.ContainsFunc(append(keys, target), func(name string) bool { return !mapName.MatchString(name) }):
		n.errorf("a source is up to %d names joined by dots, and `to` is one name; use only letters, digits, `_` and `-` in each", maxMapDepth)
	case g.targets[target]:
		n.errorf("another `map` already fills `%s`; keep one", target)
	case !g.addSource(n, keys, leaf):
		n.errorf("the source `%s` repeats another, holds another or lies within another; map each value once", source)
	default:
		g.alias(target, keys...)
		g.alias(source, keys...)
		g.targets[target], g.body = true, append(g.body, &beaverv1.Member{Name: target, Value: ir.Argument(keys...)})
	}
}

// addSource grows the tree of inputs down to a leaf, unless another leaf is in the way.
func (g *inlineGrant) addSource(n *node, keys []string, leaf *beaverv1.Schema) bool {
	var parent *beaverv1.Schema
	for i, key := range keys {
		path, last := strings.Join(keys[:i+1], "."), i == len(keys)-1
		branch, exists := g.branches[path]
		if exists && (last || branch == nil) {
			return false
		}
		if !exists {
			p := &beaverv1.Property{Name: key, Required: true, Schema: leaf}
			if !last {
				branch = &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT, Undeclared: beaverv1.Undeclared_UNDECLARED_DROP}
				p.Schema = branch
			}
			if g.branches[path] = branch; parent == nil {
				g.declare(g.grant, n, p)
			} else {
				parent.Properties = append(parent.Properties, p)
			}
		}
		parent = branch
	}
	return true
}

func (g *inlineGrant) buildBody() {
	if members := slices.Concat(g.body, g.fixed); members != nil {
		g.request.Body = ir.Object(members, true)
	}
}
