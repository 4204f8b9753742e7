package openapi

import (
	"slices"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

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
