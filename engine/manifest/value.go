package manifest

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

type kind int

const (
	null kind = iota
	boolean
	number
	text
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"empty", "a boolean", "a number", "a string", "a list", "a mapping"}[k]
}

// value is a YAML value that knows where it stands. Its methods take nil for one
// that is absent. After a fault they return a zero value, so that a reader can go on.
type value struct {
	doc    *document
	parent *value
	// name is its key, or its position in a list.
	name            string
	place, keyPlace diagnostic.Place
	end             int
	anchored        bool

	kind kind
	// text is a scalar as it was written.
	text  string
	items []*value
}

func (v *value) path() string {
	if v.parent == nil || v.parent.parent == nil {
		return fmt.Sprintf("%.100s", v.name)
	}
	return fmt.Sprintf("%s.%.100s", v.parent.path(), v.name)
}

func (v *value) blame(faults *diagnostic.List, at diagnostic.Place, format string, args ...any) {
	path := ""
	if !faults.Full() {
		path = v.path()
	}
	faults.Errorf(at, "%s: %s", path, fmt.Sprintf(format, args...))
}

func (v *value) errorf(format string, args ...any) { v.blame(&v.doc.faults, v.place, format, args...) }

func (v *value) warnf(format string, args ...any) {
	v.doc.faults.Warnf(v.keyPlace, "%s: %s", v.path(), fmt.Sprintf(format, args...))
}

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

// expect reports whether the value is there, and blames it if it is of another kind.
func (v *value) expect(k kind) bool {
	switch {
	case v == nil || v.kind == k:
	case k == text && (v.kind == number || v.kind == boolean):
		v.errorf("must be a string, not %s; put it in quotes", v.kind)
	default:
		v.errorf("must be %s, not %s", k, v.kind)
	}
	return v.is(k)
}

func (v *value) string() string {
	if !v.expect(text) {
		return ""
	}
	return v.text
}

// scalar returns a string, a number or a boolean as it was written.
func (v *value) scalar() string {
	if v.is(boolean) {
		return strings.ToLower(v.text)
	} else if v.is(number) {
		return v.text
	}
	return v.string()
}

func (v *value) flag(usual bool) bool {
	if !v.expect(boolean) {
		return usual
	}
	return strings.EqualFold(v.text, "true")
}

const unbounded = 1<<31 - 1

func (v *value) count(usual, least, most uint32) uint32 {
	if !v.expect(number) {
		return usual
	}
	count, err := strconv.ParseFloat(v.json(), 64)
	if err != nil || count != float64(uint32(count)) || count < float64(least) || count > float64(most) {
		v.errorf("is out of range; use a whole number from %d to %d", least, most)
		return usual
	}
	return uint32(count)
}

func (v *value) oneOf(choices ...string) string {
	choice := v.string()
	if v.is(text) && !slices.Contains(choices, choice) {
		v.errorf("is not an allowed value; %s", diagnostic.Suggest(choice, choices))
		return ""
	}
	return choice
}

func (v *value) list() []*value {
	if !v.expect(list) {
		return nil
	}
	return v.items
}

// entries returns the members of a mapping whose keys are the author's to choose.
func (v *value) entries() []*value {
	if !v.expect(mapping) {
		return nil
	}
	return v.items
}

func (v *value) without(unwanted func(*value) bool) *value {
	fewer := *v
	fewer.items = slices.DeleteFunc(slices.Clone(v.items), unwanted)
	return &fewer
}

// json keeps key order, and every digit of a number.
func (v *value) json() string {
	switch v.kind {
	case null:
		return "null"
	case boolean:
		return v.scalar()
	case number:
		return numberJSON(v.text)
	case text:
		return string(rawjson.String(v.text))
	}
	parts := make([]string, len(v.items))
	for i, item := range v.items {
		if parts[i] = item.json(); v.kind == mapping {
			parts[i] = string(rawjson.String(item.name)) + ":" + parts[i]
		}
	}
	if v.kind == list {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// numberJSON respells what YAML allows and JSON does not: 0x1F, +1, 007, .5 and 5.
func numberJSON(written string) string {
	if strings.HasPrefix(written, "0x") || strings.HasPrefix(written, "0o") {
		integer, _ := new(big.Int).SetString(written, 0)
		return integer.String()
	}
	digits, negative := strings.CutPrefix(strings.TrimPrefix(written, "+"), "-")
	if digits = strings.TrimLeft(digits, "0"); digits == "" || strings.ContainsAny(digits[:1], ".eE") {
		digits = "0" + digits
	}
	digits = strings.TrimSuffix(strings.NewReplacer(".e", "e", ".E", "E").Replace(digits), ".")
	if negative {
		return "-" + digits
	}
	return digits
}
