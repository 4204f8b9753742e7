// Package schema publishes a tool's input schema and enforces it.
package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Validator checks values against one schema, and returns them as they will be
// sent. Where the schema leaves no doubt it converts what models get wrong: "5"
// for 5, 5 for "5", JSON inside a string, and null for something optional.
type Validator struct {
	schema           *beaverv1.Schema
	minimum, maximum *big.Rat
	enum             map[string]bool
	fallback         []byte

	items      *Validator
	entries    *Validator
	properties []property
	positions  map[string]int
	cases      map[string]*Validator
}

type property struct {
	*Validator
	name     string
	required bool
}

// Compile prepares a schema for use. A nil schema accepts any value.
func Compile(s *beaverv1.Schema) (*Validator, error) {
	v := &Validator{schema: s, minimum: Number(s.GetMinimum()), maximum: Number(s.GetMaximum())}
	if v.minimum == nil && s.GetMinimum() != "" || v.maximum == nil && s.GetMaximum() != "" {
		return nil, errors.New("a bound is not a finite number within range")
	}
	if err := v.compileChildren(); err != nil {
		return nil, err
	}
	if err := v.compileConstants(); err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Validator) compileChildren() (err error) {
	if items := v.schema.GetItems(); items != nil {
		if v.items, err = Compile(items); err != nil {
			return err
		}
	}
	if entries := v.schema.GetEntries(); entries != nil {
		if v.entries, err = Compile(entries); err != nil {
			return err
		}
	}
	if properties := v.schema.GetProperties(); len(properties) > 0 {
		v.positions = make(map[string]int, len(properties))
	}
	for i, p := range v.schema.GetProperties() {
		child, err := Compile(p.GetSchema())
		if err != nil {
			return fmt.Errorf("%s: %w", p.GetName(), err)
		}
		v.positions[p.GetName()] = i
		v.properties = append(v.properties, property{child, p.GetName(), p.GetRequired()})
	}
	if variant := v.schema.GetVariant(); variant != nil {
		v.cases = map[string]*Validator{}
		for _, c := range variant.GetCases() {
			if v.cases[c.GetLiteral()], err = Compile(CaseSchema(variant, c)); err != nil {
				return err
			}
		}
	}
	return nil
}

// compileConstants holds the enum and the default to the rest of the schema.
func (v *Validator) compileConstants() error {
	var enum map[string]bool
	for _, member := range v.schema.GetEnumJson() {
		value, err := v.constant("the enum value", member)
		if err != nil {
			return err
		}
		if enum == nil {
			enum = map[string]bool{}
		}
		enum[identity(value)] = true
	}
	v.enum = enum
	var err error
	if text := v.schema.GetDefaultJson(); text != "" {
		v.fallback, err = v.constant("the default", text)
	}
	return err
}

func (v *Validator) constant(role, text string) ([]byte, error) {
	if err := rawjson.Check([]byte(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	found := problems{subject: role + " " + text}
	value := v.value([]byte(text), nil, &found)
	return value, found.err()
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
	found := problems{subject: "the call"}
	arguments := v.members(input, nil, &found)
	if err := found.err(); err != nil {
		return nil, call.Failf(call.BadArguments, "%v", err)
	}
	return arguments, nil
}

// place is where a value sits. It is spelled out only when something is wrong.
type place struct {
	parent *place
	key    string
	index  int // -1 for a key
}

func (p *place) String() string {
	switch {
	case p == nil:
		return ""
	case p.index >= 0:
		return fmt.Sprintf("%s[%d]", p.parent.String(), p.index)
	case p.parent == nil:
		return strings.Clone(p.key)
	}
	return p.parent.String() + "." + p.key
}

// maxProblems is how many faults one answer lists, so that a model can mend them
// all in one turn.
const maxProblems = 10

type problems struct {
	// subject names the outermost value.
	subject  string
	messages []string
}

func (p *problems) add(at *place, format string, args ...any) {
	if len(p.messages) == maxProblems {
		return
	}
	subject := p.subject
	if at != nil {
		subject = fmt.Sprintf("argument %.200q", at.String())
	}
	p.messages = append(p.messages, subject+" "+fmt.Sprintf(format, args...))
}

func (p *problems) err() error {
	if len(p.messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.messages, "; "))
}
