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
	seen := map[string]bool{}
	for value := range rawjson.Elements(array) {
		if element.index < len(v.prefixItems) {
			value = v.prefixItems[element.index].value(value, &element, found)
		} else if v.items != nil {
			value = v.items.value(value, &element, found)
		}
		if v.schema.GetUniqueItems() && value != nil {
			key := identity(value)
			if seen[key] {
				found.add(&element, "repeats an earlier item")
			}
			seen[key] = true
		}
		if found.settled() {
			return nil
		}
		checked = append(rawjson.AppendComma(checked), value...)
		element.index++
	}
	checkCount(element.index, v.schema.MinItems, v.schema.MaxItems, "items", at, found)
	return append(checked, ']')
}

func checkCount(count int, least, most *uint32, noun string, at *place, found *problems) {
	if least != nil && int64(count) < int64(*least) {
		found.add(at, "must have at least %d %s, not %d", *least, noun, count)
	}
	if most != nil && int64(count) > int64(*most) {
		found.add(at, "must have at most %d %s, not %d", *most, noun, count)
	}
}

func (v *Validator) object(object []byte, at *place, found *problems) []byte {
	if v.cases != nil {
		if v = v.chooseCase(object, at, found); v == nil {
			return nil
		}
	}
	if v.takesAnyObject() {
		return object
	}
	return v.members(object, at, found).AppendObject(make([]byte, 0, len(object)))
}

func (v *Validator) takesAnyObject() bool {
	s := v.schema
	hasRules := v.properties != nil || v.entries != nil || v.patternEntries != nil || v.keys != nil ||
		s.MinProperties != nil || s.MaxProperties != nil
	return !hasRules && (s.GetUndeclared() == beaverv1.Undeclared_UNDECLARED_KEEP || s.GetType() == beaverv1.Type_TYPE_UNSPECIFIED)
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
		if v.keys != nil {
			v.checkKey(string(name), at, found)
		}
		if i, declared := v.positions[string(name)]; declared {
			members[i].JSON = value
			continue
		}
		key := string(name)
		switch entries, undeclared := v.entriesFor(key, found), v.schema.GetUndeclared(); {
		case entries != nil:
			members = append(members, call.Argument{Name: key, JSON: entries.value(value, &place{at, key, -1}, found)})
		case undeclared == beaverv1.Undeclared_UNDECLARED_KEEP:
			members = append(members, call.Argument{Name: key, JSON: value})
		case undeclared != beaverv1.Undeclared_UNDECLARED_DROP && len(unknown) < maxProblems:
			unknown = append(unknown, key)
		}
	}
	if unknown != nil {
		v.reportUnknown(unknown, at, found)
	}
	v.checkExclusive(members, at, found)
	if found.trials > 0 {
		v.checkTags(members, at, found)
	}
	for i, p := range v.properties {
		members[i] = call.Argument{Name: p.name, JSON: p.member(members[i].JSON, at, found)}
	}
	members = slices.DeleteFunc(members, func(member call.Argument) bool { return member.JSON == nil })
	checkCount(len(members), v.schema.MinProperties, v.schema.MaxProperties, "keys", at, found)
	return members
}

// checkTags lets a wrong tag end a trial before a large member is read.
func (v *Validator) checkTags(members call.Arguments, at *place, found *problems) {
	for i, p := range v.properties {
		if value := members[i].JSON; value == nil || p.enum != nil {
			p.member(value, at, found)
		}
	}
}

func (v *Validator) checkKey(key string, at *place, found *problems) {
	if _, problem := v.keys.try(rawjson.String(key), nil, true, found); problem != "" {
		found.add(at, "may not have the key %.100q", key)
	}
}

type patternEntries struct {
	pattern pattern
	values  *Validator
}

func (v *Validator) entriesFor(key string, found *problems) *Validator {
	for _, entries := range v.patternEntries {
		if entries.pattern.matches(key, found) {
			return entries.values
		}
	}
	return v.entries
}

func (p property) member(value []byte, parent *place, found *problems) []byte {
	at := place{parent, p.name, -1}
	switch {
	case p.isGiven(value) || found.exact && value != nil:
		return p.value(value, &at, found)
	case p.fallback != nil:
		return p.fallback
	case p.required:
		found.add(&at, "is required")
	}
	return nil
}

// isGiven counts null as absent, unless the schema takes it.
func (p property) isGiven(value []byte) bool {
	return value != nil && (rawjson.Kind(value) != 'n' || p.schema.GetNullable() ||
		p.schema.GetType() == beaverv1.Type_TYPE_UNSPECIFIED && p.anyOf == nil && p.oneOf == nil && p.enum == nil)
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
