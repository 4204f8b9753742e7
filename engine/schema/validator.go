// Package schema publishes a tool's input schema and enforces it.
package schema

import (
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Validator checks values against one schema, and returns them as they will be
// sent. Where the schema leaves no doubt it converts what models get wrong: "5"
// for 5, 5 for "5", JSON inside a string, and null for something optional.
type Validator struct {
	schema   *beaverv1.Schema
	bounds   []bound
	pattern  pattern
	enum     map[string]bool
	fallback []byte

	items       *Validator
	prefixItems []*Validator

	properties     []property
	positions      map[string]int
	entries        *Validator
	patternEntries []patternEntries
	keys           *Validator
	cases          map[string]*Validator

	anyOf, oneOf, allOf []*Validator
	not                 *Validator
}

type property struct {
	*Validator
	name     string
	required bool
}

// Arguments checks a call's argument object, which may be absent or null.
func (v *Validator) Arguments(input []byte) (call.Arguments, error) {
	if kind := rawjson.Kind(input); len(input) == 0 || kind == 'n' {
		input = []byte("{}")
	} else if kind != '{' {
		return nil, call.Failf(call.BadArguments, "the arguments must be a JSON object")
	}
	if err := rawjson.Check(input); err != nil {
		return nil, call.Failf(call.BadArguments, "invalid arguments: %v", err)
	}
	found := newProblems("the call", input)
	arguments := v.members(input, nil, &found)
	if err := found.err(); err != nil {
		return nil, call.Failf(call.BadArguments, "%v", err).By(found.rule)
	}
	for _, rule := range v.schema.GetKeyRestrictions() {
		if err := RestrictKey(rule, arguments); err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

// Value checks any JSON text, which an error calls subject.
func (v *Validator) Value(subject string, value []byte) ([]byte, error) {
	if err := rawjson.Check(value); err != nil {
		return nil, fmt.Errorf("%s: %w", subject, err)
	}
	found := newProblems(subject, value)
	value = v.value(value, nil, &found)
	return value, found.err()
}

// Holds checks valid JSON as it stands, converting nothing.
func (v *Validator) Holds(subject string, value []byte) error {
	found := newProblems(subject, value)
	found.exact = true
	v.value(value, nil, &found)
	return found.err()
}

// value returns the value as it will be sent, or nil after a problem.
func (v *Validator) value(value []byte, at *place, found *problems) []byte {
	if found.settled() {
		return nil
	}
	if v.schema.GetNullable() && rawjson.Kind(value) == 'n' {
		return value
	}
	earlier := len(found.messages)
	if v.anyOf != nil || v.oneOf != nil {
		value = v.alternative(value, at, found)
	} else {
		value = v.ofType(value, at, found)
	}
	if value == nil || len(found.messages) > earlier || found.exhausted {
		return nil
	}
	if v.enum != nil && !v.enum[identity(value)] {
		found.add(at, "must be one of %.1000s", strings.Join(v.schema.GetEnumJson(), ", "))
		return nil
	}
	if (v.allOf != nil || v.not != nil) && !v.obeysRules(value, at, found) {
		return nil
	}
	return value
}

func (v *Validator) ofType(value []byte, at *place, found *problems) []byte {
	if wanted := v.schema.GetType(); !isA(value, wanted) {
		converted := convert(value, wanted)
		if converted == nil || found.exact {
			found.add(at, "must be %s, not %s", withArticle(TypeName(wanted)), describe(value))
			return nil
		}
		value = converted
	}
	switch rawjson.Kind(value) {
	case '"':
		v.checkText(value, at, found)
	case '0':
		return v.number(value, at, found)
	case '[':
		return v.array(value, at, found)
	case '{':
		return v.object(value, at, found)
	}
	return value
}
