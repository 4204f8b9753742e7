package schema

import (
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// RestrictKey refuses arguments that hold the rule's key with a value that it does not allow.
func RestrictKey(rule *beaverv1.KeyRestriction, arguments call.Arguments) error {
	for _, argument := range arguments {
		if err := restrictKey(rule, argument.JSON, &place{key: argument.Name, index: -1}); err != nil {
			return call.Failf(call.Refused, "%v", err).By(RuleOf(rule))
		}
	}
	return nil
}

// RuleOf names a rule for a failure.
func RuleOf(rule *beaverv1.KeyRestriction) call.Rule {
	return call.Rule{Kind: call.RestrictRule, Subject: fmt.Sprintf("key %q %q", rule.GetKey(), rule.GetGlobs())}
}

// HoldsKey reports whether an object within the input's arguments declares the
// key, and whether one is open to keys that it does not declare.
func HoldsKey(input *beaverv1.Schema, key string) (declared, open bool) {
	var visit func(s *beaverv1.Schema)
	visit = func(s *beaverv1.Schema) {
		open = open || isOpen(s)
		for _, p := range allProperties(s) {
			declared, open = declared || spellsKey(p.GetName(), key), open || p.GetSchema() == nil
		}
		for _, child := range contents(s) {
			visit(child)
		}
	}
	for _, p := range input.GetProperties() {
		visit(p.GetSchema())
	}
	for _, definition := range input.GetDefinitions() {
		visit(definition.GetSchema())
	}
	return declared, open
}

func isOpen(s *beaverv1.Schema) bool {
	switch s.GetType() {
	case beaverv1.Type_TYPE_UNSPECIFIED:
		return s.GetRef() == "" && len(forms(s)) == 0
	case beaverv1.Type_TYPE_ARRAY:
		return s.GetRef() == "" && s.GetItems() == nil
	}
	return s.GetUndeclared() == beaverv1.Undeclared_UNDECLARED_KEEP || s.GetEntries() != nil || len(s.GetPatternEntries()) > 0
}

// spellsKey ignores case because some upstreams' JSON readers do. It looks between
// brackets because their form readers take owner[] and repo[owner] for owner.
func spellsKey(written, key string) bool {
	if strings.IndexByte(written, '[') >= 0 {
		for piece := range strings.FieldsFuncSeq(written, func(r rune) bool { return r == '[' || r == ']' }) {
			if strings.EqualFold(piece, key) {
				return true
			}
		}
	}
	return strings.EqualFold(written, key)
}

func restrictKey(rule *beaverv1.KeyRestriction, value []byte, at *place) error {
	switch rawjson.Kind(value) {
	case '[':
		element := place{parent: at}
		for value := range rawjson.Elements(value) {
			if err := restrictKey(rule, value, &element); err != nil {
				return err
			}
			element.index++
		}
	case '{':
		for name, value := range rawjson.Members(value) {
			member, check := place{at, string(name), -1}, restrictKey
			if spellsKey(member.key, rule.GetKey()) {
				check = restrictValue
			}
			if err := check(rule, value, &member); err != nil {
				return err
			}
		}
	}
	return nil
}

func restrictValue(rule *beaverv1.KeyRestriction, value []byte, at *place) error {
	name := at.String()
	restriction := &beaverv1.Restriction{Argument: &beaverv1.ArgumentPath{Keys: []string{name}}, Globs: rule.GetGlobs()}
	return control.Restrictions{restriction}.Check(call.Arguments{{Name: name, JSON: value}})
}
