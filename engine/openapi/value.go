package openapi

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// value is a piece of the document, which is taken apart only when someone looks
// inside it. So a part that no grant uses costs one scan, and cannot be at fault.
// A nil value is absent, and every method treats it as empty.
type value struct {
	json     []byte
	opened   bool
	names    []string
	members  map[string]*value
	elements []*value
}

func (v *value) open() {
	if v.opened {
		return
	}
	v.opened = true
	switch rawjson.Kind(v.json) {
	case '{':
		v.members = map[string]*value{}
		for name, member := range rawjson.Members(v.json) {
			if string(name) == mergeKey {
				v.merge(member)
			} else {
				v.set(string(name), &value{json: member})
			}
		}
	case '[':
		for element := range rawjson.Elements(v.json) {
			v.elements = append(v.elements, &value{json: element})
		}
	}
}

func (v *value) set(name string, member *value) {
	if v.members[name] == nil {
		v.names = append(v.names, name)
	}
	v.members[name] = member
}

// merge adds the members of an object, or of a list of them, that v lacks.
func (v *value) merge(sources []byte) {
	for source := range rawjson.Each(sources) {
		for name, member := range (&value{json: source}).all() {
			if v.members[name] == nil {
				v.set(name, member)
			}
		}
	}
}

// compact returns the value as JSON on one line.
func (v *value) compact() string {
	var parts []string
	switch {
	case v.isObject():
		for name, member := range v.all() {
			parts = append(parts, string(rawjson.String(name))+":"+member.compact())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case v.isArray():
		for _, element := range v.list() {
			parts = append(parts, element.compact())
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return string(v.raw())
}

func (v *value) raw() []byte {
	if v == nil {
		return nil
	}
	return v.json
}

func (v *value) isObject() bool { return rawjson.Kind(v.raw()) == '{' }
func (v *value) isArray() bool  { return rawjson.Kind(v.raw()) == '[' }
func (v *value) isNumber() bool { return rawjson.Kind(v.raw()) == '0' }
func (v *value) isTrue() bool   { return string(v.raw()) == "true" }
func (v *value) isFalse() bool  { return string(v.raw()) == "false" }

// text returns a string's or a number's text, and "" for anything else.
func (v *value) text() string {
	if rawjson.Kind(v.raw()) != '"' && !v.isNumber() {
		return ""
	}
	return rawjson.Text(v.json)
}

// get follows member names.
func (v *value) get(names ...string) *value {
	for _, name := range names {
		if v == nil {
			break
		}
		v.open()
		v = v.members[name]
	}
	return v
}

func (v *value) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.get(name) != nil })
}

// all yields an object's members in the document's order.
func (v *value) all() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) {
		if v == nil {
			return
		}
		v.open()
		for _, name := range v.names {
			if !yield(name, v.members[name]) {
				return
			}
		}
	}
}

func (v *value) list() []*value {
	if v == nil {
		return nil
	}
	v.open()
	return v.elements
}

func (v *value) texts() (texts []string) {
	for _, element := range v.list() {
		texts = append(texts, element.text())
	}
	return texts
}

// pick returns an object of the named members alone.
func (v *value) pick(names ...string) *value {
	picked := []byte("{")
	for _, name := range names {
		if member := v.get(name); member != nil {
			picked = append(rawjson.AppendName(picked, name), member.json...)
		}
	}
	return &value{json: append(picked, '}')}
}

// decode reads the value into one of the library's types.
func (v *value) decode(into any) error { return json.Unmarshal([]byte(v.compact()), into) }

// objectOf returns an object with one member.
func objectOf(name string, member []byte) []byte {
	return append(append(rawjson.AppendName([]byte("{"), name), member...), '}')
}

func quoted(text string) string { return string(rawjson.String(text)) }
