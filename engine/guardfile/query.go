package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (g *inlineGrant) query(n *node) {
	if n.isBlock() {
		n.read(
			many("field array", g.queryField),
			many("mutually-exclusive", func(n *node) {
				if n.words(2, unbounded, `"A" "B"...`) != nil {
					g.groups = append(g.groups, n)
				}
			}),
		)
		return
	}
	names := n.flatNames()
	if n.option("upstream") != "" && len(names) != 1 {
		n.errorf("`upstream` renames one parameter; give it a `query` of its own")
	}
	for _, name := range names {
		g.addQuery(n, &beaverv1.Property{Name: name, Schema: &beaverv1.Schema{Type: beaverv1.Type_TYPE_STRING}}, "")
	}
}

func (g *inlineGrant) queryField(n *node) {
	input := &beaverv1.Property{Name: n.name(), Required: n.flag("required")}
	suffix := ""
	if kind := typeWord(n, slices.Concat(scalarTypes, []string{"array"})); kind != "array" {
		input.Schema = scalar(n, kind)
	} else if input.Schema = array(n, scalarTypes); n.optionOf("encode", "repeat", "brackets") == "brackets" {
		suffix = "[]"
	}
	annotate(n, input.GetSchema())
	g.addQuery(n, input, suffix)
}

func (g *inlineGrant) addQuery(n *node, input *beaverv1.Property, suffix string) {
	name, wire := input.GetName(), input.GetName()
	if renamed := n.option("upstream"); renamed != "" {
		if wire = renamed; wire == name {
			n.errorf("`upstream` repeats the field's own name; remove it")
		}
		input.Schema.Keywords = append(input.Schema.Keywords, &beaverv1.Keyword{Name: "x-opcore-upstream-name", Json: string(rawjson.String(wire))})
	}
	if g.declare(g.grant, n, input); !n.failed && g.wireNames[wire+suffix] {
		n.errorf("the query already has a parameter `%s`; keep one", wire+suffix)
	}
	g.alias(wire, name)
	g.wireNames[wire+suffix] = true
	g.request.Query = append(g.request.Query, &beaverv1.QueryParameter{Name: wire + suffix, Value: ir.Argument(name)})
}

// exclusiveGroups waits for every `query`, since a group may name a later field.
func (g *inlineGrant) exclusiveGroups() {
	fields := map[string]*beaverv1.Property{}
	for _, input := range g.tool.GetInput().GetProperties() {
		if g.inputs[input.GetName()].Name != "path" {
			fields[input.GetName()] = input
		}
	}
	stated := map[string]bool{}
	for _, n := range g.groups {
		names := slices.Compact(slices.Sorted(slices.Values(n.argumentTexts())))
		for _, arg := range n.Args {
			if field := fields[arg.Text]; field == nil {
				n.unknown(arg.Pos, "query field", arg.Text, keysOf(n, fields))
			} else if field.GetRequired() || field.GetSchema().GetDefaultJson() != "" {
				n.errorAt(arg.Pos, "`%s` is sent on every call, so the others never could be; remove its `required` or `default`", arg.Text)
			}
		}
		key := strings.Join(names, "\x00")
		if len(names) < len(n.Args) || stated[key] {
			n.errorf("this group repeats a name or another group; state each once")
		}
		stated[key] = true
		g.tool.Input.Exclusive = append(g.tool.Input.Exclusive, &beaverv1.ExclusiveGroup{Names: names})
	}
}
