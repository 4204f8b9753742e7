package schema

import (
	"slices"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Children returns the schemas directly within s, other than its definitions.
func Children(s *beaverv1.Schema) []*beaverv1.Schema {
	rules := slices.Concat(s.GetAllOf(), []*beaverv1.Schema{s.GetNot(), s.GetKeys()})
	return append(contents(s), slices.DeleteFunc(rules, isNil)...)
}

// contents returns the children that describe what may be given, leaving out
// those that only test it.
func contents(s *beaverv1.Schema) []*beaverv1.Schema {
	children := slices.Concat(forms(s), s.GetPrefixItems(), []*beaverv1.Schema{s.GetItems(), s.GetEntries()})
	for _, p := range allProperties(s) {
		children = append(children, p.GetSchema())
	}
	for _, entries := range s.GetPatternEntries() {
		children = append(children, entries.GetSchema())
	}
	return slices.DeleteFunc(children, isNil)
}

// allProperties includes those of a variant's cases.
func allProperties(s *beaverv1.Schema) []*beaverv1.Property {
	properties := slices.Clip(s.GetProperties())
	for _, c := range s.GetVariant().GetCases() {
		properties = append(properties, CaseSchema(s.GetVariant(), c).GetProperties()...)
	}
	return properties
}

func isNil(s *beaverv1.Schema) bool { return s == nil }

// forms returns a schema's alternatives.
func forms(s *beaverv1.Schema) []*beaverv1.Schema {
	if len(s.GetAnyOf()) > 0 {
		return s.GetAnyOf()
	}
	return s.GetOneOf()
}
