package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Publish returns a tool's input as JSON Schema. The root is a plain object,
// because hosts refuse a tool with allOf, oneOf or not there.
func Publish(input *beaverv1.Schema) []byte {
	out := document(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"`)
	out.properties(input)
	return append(out, '}')
}

// document is a JSON object that is being written.
type document []byte

func (d *document) name(name string) { *d = rawjson.AppendName(*d, name) }

// json adds a member, unless its value is empty.
func (d *document) json(name, value string) {
	if value != "" {
		d.name(name)
		*d = append(*d, value...)
	}
}

// text adds a string member, unless its value is empty.
func (d *document) text(name, value string) {
	if value != "" {
		d.json(name, string(rawjson.String(value)))
	}
}

func (d *document) count(name string, value *uint32) {
	if value != nil {
		d.json(name, strconv.FormatUint(uint64(*value), 10))
	}
}

func (d *document) list(name string, values []string) {
	if len(values) > 0 {
		d.json(name, "["+strings.Join(values, ",")+"]")
	}
}

// schema writes a whole schema. note is added to its description.
func (d *document) schema(s *beaverv1.Schema, note string) {
	*d = append(*d, '{')
	d.text("type", TypeName(s.GetType()))
	d.text("description", strings.TrimSpace(s.GetDescription()+" "+note))
	d.list("enum", s.GetEnumJson())
	d.json("default", s.GetDefaultJson())
	d.json("minimum", s.GetMinimum())
	d.json("maximum", s.GetMaximum())
	if s.GetType() == beaverv1.Type_TYPE_ARRAY {
		d.name("items") // Some hosts refuse an array without it.
		d.schema(s.GetItems(), "")
		d.count("minItems", s.MinItems)
		d.count("maxItems", s.MaxItems)
	}
	if len(s.GetProperties()) > 0 {
		d.properties(s)
	}
	if s.GetEntries() != nil {
		d.name("additionalProperties")
		d.schema(s.GetEntries(), "")
	}
	if s.GetVariant() != nil {
		d.variant(s.GetVariant())
	}
	for _, keyword := range s.GetKeywords() {
		d.json(keyword.GetName(), keyword.GetJson())
	}
	*d = append(*d, '}')
}

func (d *document) properties(s *beaverv1.Schema) {
	d.json("properties", "{")
	var required []string
	for _, p := range s.GetProperties() {
		d.name(p.GetName())
		d.schema(p.GetSchema(), exclusionNote(s, p.GetName()))
		if p.GetRequired() && p.GetSchema().GetDefaultJson() == "" {
			required = append(required, p.GetName())
		}
	}
	*d = append(*d, '}')
	slices.Sort(required)
	for i, name := range required {
		required[i] = string(rawjson.String(name))
	}
	d.list("required", required)
}

func (d *document) variant(variant *beaverv1.Variant) {
	d.json("oneOf", "[")
	for _, c := range variant.GetCases() {
		branch := CaseSchema(variant, c)
		tag := branch.Properties[0].Schema
		tag.Keywords, tag.EnumJson = []*beaverv1.Keyword{{Name: "const", Json: tag.EnumJson[0]}}, nil
		*d = rawjson.AppendComma(*d)
		d.schema(branch, "")
	}
	*d = append(*d, ']')
}

func exclusionNote(s *beaverv1.Schema, name string) string {
	var others []string
	for _, group := range s.GetExclusive() {
		if slices.Contains(group.GetNames(), name) {
			others = append(others, group.GetNames()...)
		}
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(other string) bool { return other == name })
	if len(others) == 0 {
		return ""
	}
	return "Cannot be given together with " + quoteAll(others) + "."
}
