package openapi

import (
	"cmp"
	"encoding/base64"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// typed returns the schema for values of one type. With anyType, each keyword
// binds the values that it applies to.
func (c *converter) typed(m mode, p parts, t beaverv1.Type, groups []group) *beaverv1.Schema {
	s := &beaverv1.Schema{Type: t}
	if t == anyType || t == stringType {
		stringKeywords(s, p)
	}
	if t == anyType || t == integerType || t == numberType {
		numberKeywords(s, p)
	}
	if t == anyType || t == arrayType {
		c.arrayKeywords(m, s, p)
	}
	if t == anyType || t == objectType {
		c.objectKeywords(m, s, p, groups)
	}
	c.rules(m, s, p, groups)
	if enum, limited := enumOf(p); limited && !listsElements(s, p) {
		if s.EnumJson = fitting(s, enum); len(s.GetEnumJson()) == 0 && t != anyType {
			return nothing
		}
		if len(s.GetEnumJson()) == 0 {
			s.Not = new(beaverv1.Schema)
		}
	}
	return s
}

// fitting returns those of the constants that the schema takes, as it would send
// them. Documents often list 1 for a string, or "1" for an integer.
func fitting(s *beaverv1.Schema, constants []string) (kept []string) {
	validator, err := schema.Compile(s)
	if err != nil { // It refers to a definition.
		return constants
	}
	for _, constant := range constants {
		if value, err := validator.Value("", []byte(constant)); err == nil {
			kept = append(kept, string(value))
		}
	}
	return kept
}

// listsElements recognises a common slip: an array's `enum` that is meant for its items.
func listsElements(s *beaverv1.Schema, p parts) bool {
	return s.GetType() == arrayType && len(p.first("enum").list()) > 0 && !slices.ContainsFunc(p.first("enum").list(), (*value).isArray)
}

// binaryFormat marks a string that stands for a file.
const binaryFormat = `"binary"`

func stringKeywords(s *beaverv1.Schema, p parts) {
	s.MinLength, s.MaxLength = p.count("minLength", slices.Max), p.count("maxLength", slices.Min)
	for i, pattern := range p.each("pattern") {
		if i == 0 {
			s.Pattern = pattern.text()
		} else {
			s.AllOf = append(s.AllOf, &beaverv1.Schema{Pattern: pattern.text()})
		}
	}
	switch format := p.first("format").text(); {
	case s.GetType() != stringType:
	case format == "byte" || format == "base64" || p.first("contentEncoding").text() == "base64":
		s.Base64 = true
	case format == "binary" || p.first("type").text() == "file" || p.has("contentMediaType") && !p.has("contentEncoding"):
		s.Keywords = []*beaverv1.Keyword{{Name: "format", Json: binaryFormat}}
	case format == "date-time":
		s.Keywords = []*beaverv1.Keyword{{Name: "format", Json: `"date-time"`}}
	case format != "": // Some hosts refuse the other formats as keywords.
		s.Description = "Format: " + format + "."
	}
}

// count returns the strictest of a keyword's values.
func (p parts) count(keyword string, strictest func([]uint32) uint32) *uint32 {
	var counts []uint32
	for _, v := range p.each(keyword) {
		if number := schema.Number(v.text()); v.isNumber() && number != nil && number.Sign() >= 0 {
			count, _ := number.Float64()
			counts = append(counts, uint32(min(count, math.MaxUint32)))
		}
	}
	if counts == nil {
		return nil
	}
	return new(strictest(counts))
}

func numberKeywords(s *beaverv1.Schema, p parts) {
	const raise, lower = 1, -1
	tighten := func(bound *string, v *value, direction int) {
		if limit := schema.Number(v.text()); v.isNumber() && limit != nil && (*bound == "" || limit.Cmp(schema.Number(*bound)) == direction) {
			*bound = v.text()
		}
	}
	for _, part := range p {
		minimum, maximum := &s.Minimum, &s.Maximum
		// Before OpenAPI 3.1 these are flags on the inclusive bounds.
		if part.get("exclusiveMinimum").isTrue() {
			minimum = &s.ExclusiveMinimum
		}
		if part.get("exclusiveMaximum").isTrue() {
			maximum = &s.ExclusiveMaximum
		}
		tighten(minimum, part.get("minimum"), raise)
		tighten(maximum, part.get("maximum"), lower)
		tighten(&s.ExclusiveMinimum, part.get("exclusiveMinimum"), raise)
		tighten(&s.ExclusiveMaximum, part.get("exclusiveMaximum"), lower)
	}
	for _, factor := range p.each("multipleOf") {
		switch {
		case !factor.isNumber():
		case s.GetMultipleOf() == "":
			s.MultipleOf = factor.text()
		default:
			s.AllOf = append(s.AllOf, &beaverv1.Schema{MultipleOf: factor.text()})
		}
	}
}

func (c *converter) arrayKeywords(m mode, s *beaverv1.Schema, p parts) {
	s.MinItems, s.MaxItems = p.count("minItems", slices.Max), p.count("maxItems", slices.Min)
	s.UniqueItems = p.flag("uniqueItems")
	tuple, rest := p.first("prefixItems"), p.each("items")
	if p.first("items").isArray() { // The older way to write a tuple.
		tuple, rest = p.first("items"), p.each("additionalItems")
	}
	for _, element := range tuple.list() {
		s.PrefixItems = append(s.PrefixItems, c.convert(m, element))
	}
	if listsElements(s, p) {
		rest = append(rest, &value{json: objectOf("enum", p.first("enum").raw())})
	}
	if slices.ContainsFunc(rest, (*value).isFalse) {
		s.MaxItems = new(min(uint32(len(tuple.list())), *cmp.Or(s.MaxItems, new(uint32(math.MaxUint32)))))
	} else if rest != nil {
		s.Items = c.convert(m, rest...)
	}
}

func (c *converter) objectKeywords(m mode, s *beaverv1.Schema, p parts, groups []group) {
	s.MinProperties, s.MaxProperties = p.count("minProperties", slices.Max), p.count("maxProperties", slices.Min)
	declares := c.properties(m, s, p, groups)
	if names := p.each("propertyNames"); names != nil {
		s.Keys = c.convert(asRule, names...)
	}
	for _, patterns := range p.each("patternProperties") {
		for pattern, entry := range patterns.all() {
			s.PatternEntries, declares = append(s.PatternEntries, &beaverv1.PatternEntries{KeyPattern: pattern, Schema: c.convert(m, entry)}), true
		}
	}
	others := slices.Concat(p.each("additionalProperties"), p.each("unevaluatedProperties"))
	switch {
	case slices.ContainsFunc(others, (*value).isFalse):
		if s.GetType() == anyType { // Without a type, an object that has no rule is let through.
			s.Entries = nothing
		}
	case others == nil && m == asInput && declares:
	case others == nil || proto.Equal(c.convert(asRule, others...), anything):
		s.Undeclared = beaverv1.Undeclared_UNDECLARED_KEEP
	default:
		s.Entries = c.convert(m, others...)
	}
}

// anything is what a schema with no rule converts to.
var anything = &beaverv1.Schema{Undeclared: beaverv1.Undeclared_UNDECLARED_KEEP}

// properties leaves out those that only replies have. It reports whether the
// document describes any.
func (c *converter) properties(m mode, s *beaverv1.Schema, p parts, groups []group) bool {
	var names []string
	sources := map[string][]*value{}
	note := func(name string, source *value) {
		if _, known := sources[name]; !known {
			names = append(names, name)
		}
		sources[name] = append(sources[name], source)
	}
	for _, properties := range p.each("properties") {
		for name, source := range properties.all() {
			note(name, source)
		}
	}
	own := len(names)
	if m == asInput {
		c.conditionalProperties(p, groups, map[*value]bool{}, func(name string, source *value) {
			if at := slices.Index(names, name); at < 0 || at >= own {
				note(name, source)
			}
		})
	}
	described, required := len(names), map[string]bool{}
	for _, list := range p.each("required") {
		for _, name := range list.texts() {
			required[name] = true
			note(name, nil)
		}
	}
	for i, name := range names {
		property := c.gather(sources[name]...)
		if property.flag("readOnly") {
			continue
		}
		var converted *beaverv1.Schema
		if i >= own && i < described {
			converted = c.union(sources[name])
		} else {
			converted = c.convert(m, sources[name]...)
		}
		if converted != nothing || m == asRule {
			// `required: true` on the property itself is a slip, but its meaning is plain.
			s.Properties = append(s.Properties, &beaverv1.Property{Name: name, Schema: converted, Required: required[name] || i < own && property.flag("required")})
		}
	}
	return described > 0
}

// fileSchema returns the argument that stands for a file of at most maxBytes.
func fileSchema(description string, maxBytes *uint32, named, typed bool) *beaverv1.Schema {
	content := &beaverv1.Schema{Type: stringType, Description: "Binary content, in base64.", Base64: true}
	if maxBytes != nil {
		content.MaxLength = new(uint32(min(base64.StdEncoding.EncodedLen(int(*maxBytes)), math.MaxUint32)))
	}
	s := &beaverv1.Schema{
		Type: objectType, Description: addSentence(description, "A file: give its content as `text` or as `base64`."),
		Properties: []*beaverv1.Property{
			{Name: "text", Schema: &beaverv1.Schema{Type: stringType, Description: "Text content.", MaxLength: maxBytes}},
			{Name: "base64", Schema: content},
		},
	}
	if named {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: "filename", Schema: &beaverv1.Schema{Type: stringType}})
	}
	if !typed {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: "content_type", Schema: &beaverv1.Schema{Type: stringType, Description: "The media type."}})
	}
	return s
}

func quoted(text string) string { return string(rawjson.String(text)) }
