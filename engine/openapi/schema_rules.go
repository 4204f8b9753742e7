package openapi

import (
	"slices"
	"strings"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// rules adds the keywords that hosts do not read. They are enforced all the same,
// and a choice among required keys is put into words.
func (c *converter) rules(m mode, s *beaverv1.Schema, p parts, groups []group) {
	add := func(rule *beaverv1.Schema) { s.AllOf = append(s.AllOf, rule) }
	for _, g := range groups {
		var forms []*beaverv1.Schema
		for _, branch := range g.branches {
			forms = append(forms, c.convert(asRule, branch))
		}
		rule := &beaverv1.Schema{AnyOf: forms}
		if c.tellsApart(g) {
			rule = &beaverv1.Schema{OneOf: forms}
		}
		if add(rule); m == asInput {
			s.Description = addSentence(s.GetDescription(), inWords(rule))
		}
	}
	for _, part := range p {
		if forbidden := part.get("not"); forbidden != nil {
			add(not(c.convert(asRule, forbidden)))
		}
		if condition := part.get("if"); condition != nil {
			holds := c.convert(asRule, condition)
			add(either(c.convert(asRule, part.get("then")), not(holds)))
			add(either(c.convert(asRule, part.get("else")), holds))
		}
		if wanted := part.get("contains"); wanted != nil {
			add(not(&beaverv1.Schema{Type: arrayType, Items: not(c.convert(asRule, wanted))}))
		}
		for _, keyword := range dependencyKeywords {
			for name, needs := range part.get(keyword).all() {
				then := having(needs.texts()...)
				if !needs.isArray() {
					then = c.convert(asRule, needs)
				}
				add(either(then, not(having(name))))
			}
		}
	}
}

var dependencyKeywords = []string{"dependentRequired", "dependentSchemas", "dependencies"}

func not(s *beaverv1.Schema) *beaverv1.Schema { return &beaverv1.Schema{Not: s} }

func either(forms ...*beaverv1.Schema) *beaverv1.Schema { return &beaverv1.Schema{AnyOf: forms} }

// having returns the rule for an object that has the keys.
func having(names ...string) *beaverv1.Schema {
	s := &beaverv1.Schema{Type: objectType, Undeclared: beaverv1.Undeclared_UNDECLARED_KEEP}
	for _, name := range names {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: name, Required: true})
	}
	return s
}

// inWords describes a choice among sets of required keys, or returns "".
func inWords(rule *beaverv1.Schema) string {
	var options []string
	for _, form := range slices.Concat(rule.GetAnyOf(), rule.GetOneOf()) {
		var names []string
		for _, p := range form.GetProperties() {
			if p.GetRequired() {
				names = append(names, "`"+p.GetName()+"`")
			}
		}
		if names == nil {
			return ""
		}
		options = append(options, strings.Join(names, " and "))
	}
	if options = slices.Compact(options); len(options) < 2 {
		return ""
	}
	if len(rule.GetOneOf()) > 0 {
		return "Give exactly one of: " + strings.Join(options, "; ") + "."
	}
	return "Give at least one of: " + strings.Join(options, "; ") + "."
}

// conditionalProperties finds the properties that only a branch or a condition
// describes. They must be inputs too, or no call could satisfy that branch.
func (c *converter) conditionalProperties(p parts, groups []group, seen map[*value]bool, found func(string, *value)) {
	branches := slices.Concat(p.each("if"), p.each("then"), p.each("else"))
	for _, g := range groups {
		branches = append(branches, g.branches...)
	}
	for _, part := range p {
		seen[part] = true
		for _, keyword := range dependencyKeywords {
			for _, needs := range part.get(keyword).all() {
				branches = append(branches, needs)
			}
		}
	}
	for _, branch := range branches {
		inner := slices.DeleteFunc(c.gather(branch), func(part *value) bool { return seen[part] })
		for _, properties := range inner.each("properties") {
			for name, source := range properties.all() {
				found(name, source)
			}
		}
		if len(inner) > 0 {
			c.conditionalProperties(inner, c.groups(inner), seen, found)
		}
	}
}
