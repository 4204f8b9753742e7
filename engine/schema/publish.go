package schema

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxExpanded is how much of the definitions, by their encoded size, is written
// out. Past it a reference is published as its type alone.
const maxExpanded = 48 << 10

// Publish returns a tool's input as JSON Schema that hosts accept: the root is a
// plain object, and there is no $ref, allOf, not or list of types. So it may say
// less than the validator enforces, but never more.
func Publish(input *beaverv1.Schema) []byte {
	d := publisher{unopened: map[string]*beaverv1.Schema{}}
	for _, definition := range input.GetDefinitions() {
		d.unopened[definition.GetName()] = definition.GetSchema()
	}
	d.add(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"`)
	d.properties(input)
	return append(d.document, '}')
}

type publisher struct {
	document
	// unopened holds the definitions that are not being written out right now.
	unopened map[string]*beaverv1.Schema
	expanded int
}

// schema writes a whole schema. note is added to its description.
func (d *publisher) schema(s *beaverv1.Schema, note string) {
	description := s.GetDescription()
	if name := s.GetRef(); name != "" {
		definition := d.unopened[name]
		switch {
		case definition == nil:
			note = "Has the same form as the value that encloses it. " + note
		case d.expanded < maxExpanded:
			s, d.expanded = definition, d.expanded+proto.Size(definition)
			delete(d.unopened, name)
			defer func() { d.unopened[name] = definition }()
		}
	}
	d.add("{")
	description = strings.TrimSpace(description + " " + note)
	if len(forms(s)) > 0 || s.GetNullable() && s.GetType() != beaverv1.Type_TYPE_UNSPECIFIED {
		d.text("description", description)
		d.alternatives(s)
	} else {
		d.text("type", TypeName(s.GetType()))
		d.text("description", description)
		d.rules(s)
	}
	for _, keyword := range s.GetKeywords() {
		d.json(keyword.GetName(), keyword.GetJson())
	}
	d.add("}")
}

// alternatives writes anyOf even for oneOf: more hosts read it, and published
// objects are open, so that two of them may fit where only one passes here.
func (d *publisher) alternatives(s *beaverv1.Schema) {
	d.json("anyOf", "[")
	for _, form := range forms(s) {
		d.comma()
		d.schema(form, "")
	}
	if len(forms(s)) == 0 {
		d.add("{")
		d.text("type", TypeName(s.GetType()))
		d.rules(s)
		d.add("}")
	}
	if s.GetNullable() && !slices.ContainsFunc(forms(s), (*beaverv1.Schema).GetNullable) {
		d.add(`,{"type":"null"}`)
	}
	d.add("]")
}

func (d *publisher) rules(s *beaverv1.Schema) {
	if s == nil {
		return
	}
	d.list("enum", s.GetEnumJson())
	d.json("default", s.GetDefaultJson())
	d.json("minimum", s.GetMinimum())
	d.json("maximum", s.GetMaximum())
	d.json("exclusiveMinimum", s.GetExclusiveMinimum())
	d.json("exclusiveMaximum", s.GetExclusiveMaximum())
	d.json("multipleOf", s.GetMultipleOf())
	d.count("minLength", s.MinLength)
	d.count("maxLength", s.MaxLength)
	d.text("pattern", s.GetPattern())
	if s.GetBase64() {
		d.text("contentEncoding", "base64")
	}
	if s.GetType() == beaverv1.Type_TYPE_ARRAY {
		d.name("items") // Some hosts refuse an array without it.
		d.schema(anyElement(s), "")
		d.count("minItems", s.MinItems)
		d.count("maxItems", s.MaxItems)
	}
	if s.GetUniqueItems() {
		d.json("uniqueItems", "true")
	}
	if len(s.GetProperties()) > 0 {
		d.properties(s)
	}
	if s.GetEntries() != nil && len(s.GetPatternEntries()) == 0 {
		d.name("additionalProperties")
		d.schema(s.GetEntries(), "")
	}
	d.count("minProperties", s.MinProperties)
	d.count("maxProperties", s.MaxProperties)
	if s.GetVariant() != nil {
		d.variant(s.GetVariant())
	}
}

// anyElement returns a schema that every element of an array fits. Hosts do not read tuples.
func anyElement(s *beaverv1.Schema) *beaverv1.Schema {
	prefix := s.GetPrefixItems()
	switch {
	case len(prefix) == 0:
		return s.GetItems()
	case s.MaxItems != nil && int(s.GetMaxItems()) <= len(prefix):
		return &beaverv1.Schema{AnyOf: prefix}
	}
	return &beaverv1.Schema{AnyOf: append(slices.Clip(prefix), s.GetItems())}
}

func (d *publisher) properties(s *beaverv1.Schema) {
	d.json("properties", "{")
	var required []string
	for _, p := range s.GetProperties() {
		d.name(p.GetName())
		d.schema(p.GetSchema(), exclusionNote(s, p.GetName()))
		if p.GetRequired() && p.GetSchema().GetDefaultJson() == "" {
			required = append(required, p.GetName())
		}
	}
	d.add("}")
	slices.Sort(required)
	for i, name := range required {
		required[i] = string(rawjson.String(name))
	}
	d.list("required", required)
}

func (d *publisher) variant(variant *beaverv1.Variant) {
	d.json("oneOf", "[")
	for _, c := range variant.GetCases() {
		branch := CaseSchema(variant, c)
		tag := branch.Properties[0].Schema
		tag.Keywords, tag.EnumJson = []*beaverv1.Keyword{{Name: "const", Json: tag.EnumJson[0]}}, nil
		d.comma()
		d.schema(branch, "")
	}
	d.add("]")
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
