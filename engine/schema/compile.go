package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Compile prepares a schema for use. A nil schema accepts any value.
func Compile(s *beaverv1.Schema) (*Validator, error) {
	c := compiler{definitions: map[string]*Validator{}}
	for _, definition := range s.GetDefinitions() {
		c.definitions[definition.GetName()] = new(Validator)
	}
	for _, definition := range s.GetDefinitions() {
		if definition.GetSchema().GetRef() != "" {
			return nil, fmt.Errorf("the definition %q is only a reference", definition.GetName())
		}
		c.fill(c.definitions[definition.GetName()], definition.GetSchema(), definition.GetName())
	}
	v := c.compile(s, "")
	// Constants come last, since checking them may follow a reference.
	for _, next := range c.withConstants {
		if c.err == nil {
			c.fail(next.name, next.compileConstants())
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return v, nil
}

// compiler keeps the first error. Each method takes the name of the nearest
// property, for that error.
type compiler struct {
	definitions   map[string]*Validator
	withConstants []property
	err           error
}

func (c *compiler) fail(name string, err error) {
	if err != nil && name != "" {
		err = fmt.Errorf("%s: %w", name, err)
	}
	c.err = cmp.Or(c.err, err)
}

func (c *compiler) compile(s *beaverv1.Schema, name string) *Validator {
	if ref := s.GetRef(); ref != "" {
		if c.definitions[ref] == nil {
			c.fail(name, fmt.Errorf("there is no definition %q", ref))
		}
		return c.definitions[ref]
	}
	v := new(Validator)
	c.fill(v, cmp.Or(s, new(beaverv1.Schema)), name)
	return v
}

func (c *compiler) optional(s *beaverv1.Schema, name string) *Validator {
	if s == nil {
		return nil
	}
	return c.compile(s, name)
}

func (c *compiler) each(schemas []*beaverv1.Schema, name string) (validators []*Validator) {
	for _, s := range schemas {
		validators = append(validators, c.compile(s, name))
	}
	return validators
}

func (c *compiler) fill(v *Validator, s *beaverv1.Schema, name string) {
	*v = Validator{
		schema:      s,
		bounds:      c.bounds(s, name),
		pattern:     c.pattern(s.GetPattern(), name),
		items:       c.optional(s.GetItems(), name),
		prefixItems: c.each(s.GetPrefixItems(), name),
		entries:     c.optional(s.GetEntries(), name),
		keys:        c.optional(s.GetKeys(), name),
		anyOf:       c.each(s.GetAnyOf(), name),
		oneOf:       c.each(s.GetOneOf(), name),
		allOf:       c.each(s.GetAllOf(), name),
		not:         c.optional(s.GetNot(), name),
	}
	if len(s.GetProperties()) > 0 {
		v.positions = make(map[string]int, len(s.GetProperties()))
	}
	for i, p := range s.GetProperties() {
		v.positions[p.GetName()] = i
		v.properties = append(v.properties, property{c.compile(p.GetSchema(), p.GetName()), p.GetName(), p.GetRequired()})
	}
	for _, entries := range s.GetPatternEntries() {
		v.patternEntries = append(v.patternEntries,
			patternEntries{c.pattern(cmp.Or(entries.GetKeyPattern(), "^"), name), c.compile(entries.GetSchema(), name)})
	}
	if variant := s.GetVariant(); variant != nil {
		v.cases = map[string]*Validator{}
		for _, option := range variant.GetCases() {
			v.cases[option.GetLiteral()] = c.compile(CaseSchema(variant, option), name)
		}
	}
	if len(s.GetEnumJson()) > 0 || s.GetDefaultJson() != "" {
		c.withConstants = append(c.withConstants, property{Validator: v, name: name})
	}
}

func (c *compiler) bounds(s *beaverv1.Schema, name string) (bounds []bound) {
	add := func(text, words string, holds func(number, limit *big.Rat) bool) {
		if limit := Number(text); limit != nil {
			bounds = append(bounds, bound{limit, words + " " + text, holds})
		} else if text != "" {
			c.fail(name, fmt.Errorf("the bound %.40s is not a finite number within range", text))
		}
	}
	add(s.GetMinimum(), "at least", func(number, limit *big.Rat) bool { return number.Cmp(limit) >= 0 })
	add(s.GetMaximum(), "at most", func(number, limit *big.Rat) bool { return number.Cmp(limit) <= 0 })
	add(s.GetExclusiveMinimum(), "more than", func(number, limit *big.Rat) bool { return number.Cmp(limit) > 0 })
	add(s.GetExclusiveMaximum(), "less than", func(number, limit *big.Rat) bool { return number.Cmp(limit) < 0 })
	add(s.GetMultipleOf(), "a multiple of", func(number, limit *big.Rat) bool {
		return limit.Sign() != 0 && new(big.Rat).Quo(number, limit).IsInt()
	})
	return bounds
}

func (c *compiler) pattern(expression, name string) pattern {
	if expression == "" {
		return nil
	}
	compiled, err := compilePattern(expression)
	c.fail(name, err)
	return compiled
}

// compileConstants holds the enum and the default to the rest of the schema.
func (v *Validator) compileConstants() (err error) {
	var enum map[string]bool
	for _, member := range v.schema.GetEnumJson() {
		value, err := v.Value("the enum value "+member, []byte(member))
		if err != nil {
			return err
		}
		if enum == nil {
			enum = map[string]bool{}
		}
		enum[identity(value)] = true
	}
	v.enum = enum
	if text := v.schema.GetDefaultJson(); text != "" {
		v.fallback, err = v.Value("the default "+text, []byte(text))
	}
	return err
}

// CaseSchema returns the object that one case of a variant stands for.
func CaseSchema(variant *beaverv1.Variant, c *beaverv1.Case) *beaverv1.Schema {
	tag := &beaverv1.Property{Name: variant.GetTag(), Required: true, Schema: &beaverv1.Schema{
		Type:     beaverv1.Type_TYPE_STRING,
		EnumJson: []string{string(rawjson.String(c.GetLiteral()))},
	}}
	return &beaverv1.Schema{
		Type:       beaverv1.Type_TYPE_OBJECT,
		Properties: slices.Concat([]*beaverv1.Property{tag}, c.GetProperties()),
	}
}
