package guardfile

import (
	"math"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	scalarTypes  = []string{"string", "boolean", "integer", "number"}
	allTypes     = slices.Concat(scalarTypes, []string{"object", "array"})
	elementTypes = slices.Concat(allTypes, []string{"any"})
)

// anyOf returns the schema that takes every value of the named type.
func anyOf(kind string) *beaverv1.Schema {
	s := &beaverv1.Schema{Type: beaverv1.Type(beaverv1.Type_value["TYPE_"+strings.ToUpper(kind)])}
	if kind == "object" {
		s.Undeclared = beaverv1.Undeclared_UNDECLARED_KEEP
	}
	return s
}

// typeWord returns the type that a node states, by its name or by `type`.
func typeWord(n *node, allowed []string) string {
	if n.Name == "object" || n.Name == "array" {
		return n.Name
	}
	n.need("type", `"string"`)
	return n.optionOf("type", allowed...)
}

// fields reads a block of body fields.
func fields(n *node) (properties []*beaverv1.Property) {
	seen := map[string]bool{}
	n.read(many("field object array", func(n *node) {
		p := field(n)
		if seen[p.GetName()] {
			n.errorf("the field `%s` is stated twice; keep one", p.GetName())
		}
		seen[p.GetName()], properties = true, append(properties, p)
	}))
	return properties
}

func field(n *node) *beaverv1.Property {
	return &beaverv1.Property{Name: n.name(), Required: n.flag("required"), Schema: fieldSchema(n)}
}

func fieldSchema(n *node) (s *beaverv1.Schema) {
	switch kind := typeWord(n, allTypes); {
	case (kind == "object" || kind == "array") && n.flag("raw"):
		s = anyOf(kind)
		s.Keywords = []*beaverv1.Keyword{{Name: "x-opcore-raw", Json: "true"}}
		s.Description = n.option("describe")
	case kind == "object":
		s = nestedObject(n)
		s.Description = n.option("describe")
	case kind == "array":
		s = annotate(n, array(n, elementTypes))
	default:
		s = annotate(n, scalar(n, kind))
	}
	return s
}

func nestedObject(n *node) *beaverv1.Schema {
	s := &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT}
	switch {
	case n.flag("keyed"):
		n.read(needed(once("entry", func(n *node) { s.Entries = entry(n) })))
	case len(n.children) == 0:
		n.errorf("this object has no fields; list them in a block, or add `raw=#true` to take any object")
	default:
		s.Properties = fields(n)
	}
	return s
}

func entry(n *node) *beaverv1.Schema {
	n.flag("required") // Every value that is there is checked, so it changes nothing.
	if !n.has("variant") {
		return fieldSchema(n)
	}
	variant := new(beaverv1.Variant)
	n.read(once("variant", func(n *node) {
		n.need("on", `"kind"`)
		variant.Tag = n.option("on")
		seen := map[string]bool{}
		n.read(needed(many("case", func(n *node) {
			c := &beaverv1.Case{Literal: n.name(), Properties: fields(n)}
			switch {
			case seen[c.GetLiteral()]:
				n.errorf("the case `%s` is stated twice; keep one", c.GetLiteral())
			case len(n.children) == 0:
				n.errorf("a `case` needs at least one field; add one")
			case slices.ContainsFunc(c.GetProperties(), func(p *beaverv1.Property) bool { return p.GetName() == variant.GetTag() }):
				n.errorf("`%s` is the variant's tag, and each case has it already; remove that field", variant.GetTag())
			}
			seen[c.GetLiteral()], variant.Cases = true, append(variant.Cases, c)
		})))
	}))
	return &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT, Variant: variant}
}

func scalar(n *node, kind string) *beaverv1.Schema {
	s := anyOf(kind)
	bound(n, s)
	return s
}

// bound reads the bounds that suit the schema's type. It does not ask for the
// others, so they are refused.
func bound(n *node, s *beaverv1.Schema) {
	switch s.GetType() {
	case beaverv1.Type_TYPE_INTEGER, beaverv1.Type_TYPE_NUMBER:
		s.Minimum, s.Maximum = n.number("minimum"), n.number("maximum")
		if s.GetMinimum() != "" && s.GetMaximum() != "" && schema.Number(s.GetMinimum()).Cmp(schema.Number(s.GetMaximum())) > 0 {
			n.errorf("`minimum` is above `maximum`; swap them")
		}
	case beaverv1.Type_TYPE_ARRAY:
		s.MinItems, s.MaxItems = n.count("min-items", 0, math.MaxUint32), n.count("max-items", 0, math.MaxUint32)
		if s.MaxItems != nil && s.GetMinItems() > s.GetMaxItems() {
			n.errorf("`min-items` is above `max-items`; swap them")
		}
	}
}

func array(n *node, elements []string) *beaverv1.Schema {
	s := scalar(n, "array")
	switch kind := n.optionOf("items", elements...); kind {
	case "":
		s.Items = anyOf("string")
	case "any":
	default:
		s.Items = anyOf(kind)
	}
	return s
}

// annotate reads what any scalar or list may state. A list's `enum` is for its elements.
func annotate(n *node, s *beaverv1.Schema) *beaverv1.Schema {
	if description := n.option("describe"); description != "" {
		s.Description = description
	}
	if value, ok := n.prop("default"); ok {
		s.DefaultJson = n.json(value)
	}
	element := s
	for element.GetItems() != nil {
		element = element.GetItems()
	}
	n.read(once("enum", func(n *node) {
		if n.readArgs = true; len(n.Args) == 0 {
			n.errorf("`enum` lists no value; write `enum \"a\" \"b\"`")
		}
		for _, arg := range n.Args {
			element.EnumJson = append(element.EnumJson, asType(n.json(arg), element.GetType()))
		}
	}))
	s.DefaultJson = asType(s.GetDefaultJson(), s.GetType())
	if _, err := schema.Compile(s); err != nil && !n.failed {
		n.errorf("%v; change one to fit the other", err)
	}
	return s
}

// asType rewrites a constant as a call's argument would be, so that what is
// published has the field's type. It leaves a constant that does not fit alone.
func asType(json string, kind beaverv1.Type) string {
	holder := &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT, Properties: []*beaverv1.Property{{Name: "v", Schema: &beaverv1.Schema{Type: kind}}}}
	validator, err := schema.Compile(holder)
	if json == "" || err != nil {
		return json
	}
	if converted, _ := validator.Arguments([]byte(`{"v":` + json + `}`)); converted.Get("v") != nil {
		return string(converted.Get("v"))
	}
	return json
}
