package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (v *Validator) array(array []byte, at *place, found *problems) []byte {
	checked := append(make([]byte, 0, len(array)), '[')
	element := place{parent: at}
	for value := range rawjson.Elements(array) {
		if v.items != nil {
			value = v.items.value(value, &element, found)
		}
		checked = append(rawjson.AppendComma(checked), value...)
		element.index++
	}
	count := uint32(element.index)
	if least := v.schema.MinItems; least != nil && count < *least {
		found.add(at, "must have at least %d items, not %d", *least, count)
	}
	if most := v.schema.MaxItems; most != nil && count > *most {
		found.add(at, "must have at most %d items, not %d", *most, count)
	}
	return append(checked, ']')
}

func (v *Validator) object(object []byte, at *place, found *problems) []byte {
	if v.cases != nil {
		if v = v.chooseCase(object, at, found); v == nil {
			return nil
		}
	}
	if v.properties == nil && v.schema.GetUndeclared() == beaverv1.Undeclared_UNDECLARED_KEEP {
		return object
	}
	return v.members(object, at, found).AppendObject(make([]byte, 0, len(object)))
}

func (v *Validator) chooseCase(object []byte, at *place, found *problems) *Validator {
	variant := v.schema.GetVariant()
	tag := rawjson.Member(object, variant.GetTag())
	if chosen := v.cases[rawjson.Text(tag)]; chosen != nil && rawjson.Kind(tag) == '"' {
		return chosen
	}
	literals := make([]string, len(variant.GetCases()))
	for i, c := range variant.GetCases() {
		literals[i] = c.GetLiteral()
	}
	found.add(&place{at, variant.GetTag(), -1}, "must be one of %s", quoteAll(literals))
	return nil
}

// members returns the declared members in the schema's order, then the others.
func (v *Validator) members(object []byte, at *place, found *problems) call.Arguments {
	members := make(call.Arguments, len(v.properties), len(v.properties)+1)
	var unknown []string
	for name, value := range rawjson.Members(object) {
		i, declared := v.positions[string(name)]
		switch undeclared := v.schema.GetUndeclared(); {
		case declared:
			members[i].JSON = value
		case v.entries != nil:
			key := string(name)
			members = append(members, call.Argument{Name: key, JSON: v.entries.value(value, &place{at, key, -1}, found)})
		case undeclared == beaverv1.Undeclared_UNDECLARED_KEEP:
			members = append(members, call.Argument{Name: string(name), JSON: value})
		case undeclared != beaverv1.Undeclared_UNDECLARED_DROP && len(unknown) < maxProblems:
			unknown = append(unknown, string(name))
		}
	}
	if unknown != nil {
		v.reportUnknown(unknown, at, found)
	}
	v.checkExclusive(members, at, found)
	for i, p := range v.properties {
		members[i] = call.Argument{Name: p.name, JSON: p.member(members[i].JSON, at, found)}
	}
	return slices.DeleteFunc(members, func(member call.Argument) bool { return member.JSON == nil })
}

func (p property) member(value []byte, parent *place, found *problems) []byte {
	at := place{parent, p.name, -1}
	switch {
	case p.isGiven(value):
		return p.value(value, &at, found)
	case p.fallback != nil:
		return p.fallback
	case p.required:
		found.add(&at, "is required")
	}
	return nil
}

// isGiven counts null as absent, unless the schema takes any value.
func (p property) isGiven(value []byte) bool {
	return value != nil && (rawjson.Kind(value) != 'n' || p.schema.GetType() == beaverv1.Type_TYPE_UNSPECIFIED)
}

func (v *Validator) checkExclusive(members call.Arguments, at *place, found *problems) {
	for _, group := range v.schema.GetExclusive() {
		var given []string
		for _, name := range group.GetNames() {
			if i, ok := v.positions[name]; ok && v.properties[i].isGiven(members[i].JSON) {
				given = append(given, name)
			}
		}
		if len(given) > 1 {
			found.add(at, "may give only one of %s", quoteAll(given))
		}
	}
}

func (v *Validator) reportUnknown(unknown []string, at *place, found *problems) {
	accepted := "none"
	if len(v.properties) > 0 {
		names := make([]string, len(v.properties))
		for i, p := range v.properties {
			names[i] = p.name
		}
		slices.Sort(names)
		accepted = quoteAll(names)
	}
	noun := "key"
	if at == nil {
		noun = "argument"
	}
	found.add(at, "has the unknown %s %s (accepted: %s)", noun, quoteAll(unknown), accepted)
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.100q", name)
	}
	return strings.Join(quoted, ", ")
}
