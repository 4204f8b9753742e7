package openapi

import (
	"cmp"
	"math"
	"slices"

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
	if err != nil { // It refers to a definition, which may not be finished.
		return fitting(&beaverv1.Schema{Type: s.GetType(), Nullable: s.GetNullable(), Undeclared: beaverv1.Undeclared_UNDECLARED_KEEP}, constants)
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
		enum := p.first("enum")
		if c.derived[enum] == nil {
			c.derived[enum] = []*value{{json: objectOf("enum", enum.raw())}}
		}
		rest = append(rest, c.derived[enum]...)
	}
	if slices.ContainsFunc(rest, (*value).isFalse) {
		s.MaxItems = new(min(uint32(len(tuple.list())), *cmp.Or(s.MaxItems, new(uint32(math.MaxUint32)))))
	} else if rest != nil {
		s.Items = c.convert(m, rest...)
	}
}
