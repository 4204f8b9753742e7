package yamltree

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Kind is the type of a value, as YAML 1.2 has them.
type Kind int

// The kinds of value.
const (
	Null Kind = iota
	Boolean
	Number
	String
	List
	Mapping
)

func (k Kind) String() string {
	return [...]string{"empty", "a boolean", "a number", "a string", "a list", "a mapping"}[k]
}

// Value is a YAML value. Its readers take nil for one that is absent. After a fault
// they return a zero value, so that a compiler can go on.
type Value struct {
	Parent *Value
	// Name is its key, or its position in a list.
	Name string
	Kind Kind
	// Text is a scalar as it was written.
	Text  string
	Items []*Value

	Place, KeyPlace diagnostic.Place
	// End is the offset at which the next node starts.
	End int
	// Anchored is set if it has an anchor, and Aliased if it stands here through one.
	Anchored, Aliased bool

	faults *diagnostic.List
}

// All yields the value and everything within it.
func (v *Value) All(yield func(*Value) bool) {
	var visit func(*Value) bool
	visit = func(v *Value) (stop bool) { return !yield(v) || slices.ContainsFunc(v.Items, visit) }
	if v != nil {
		visit(v)
	}
}

func (v *Value) path() string {
	if v.Parent == nil || v.Parent.Parent == nil {
		return fmt.Sprintf("%.100s", v.Name)
	}
	return fmt.Sprintf("%s.%.100s", v.Parent.path(), v.Name)
}

// Blame records a fault in a list of the caller's choosing, after the value's path.
func (v *Value) Blame(faults *diagnostic.List, at diagnostic.Place, format string, args ...any) {
	path := ""
	if !faults.Full() {
		path = strings.TrimPrefix(v.path()+": ", ": ")
	}
	faults.Errorf(at, "%s%s", path, fmt.Sprintf(format, args...))
}

// Errorf records a fault at the value.
func (v *Value) Errorf(format string, args ...any) { v.Blame(v.faults, v.Place, format, args...) }

// KeyErrorf records a fault at the value's key.
func (v *Value) KeyErrorf(format string, args ...any) { v.Blame(v.faults, v.KeyPlace, format, args...) }

// Warnf records a warning at the value's key.
func (v *Value) Warnf(format string, args ...any) {
	v.faults.Warnf(v.KeyPlace, "%s: %s", v.path(), fmt.Sprintf(format, args...))
}

// Is reports whether the value is there, and of the kind.
func (v *Value) Is(k Kind) bool { return v != nil && v.Kind == k }

// Expect reports whether the value is there, and blames it if it is of another kind.
func (v *Value) Expect(k Kind) bool {
	switch {
	case v == nil || v.Kind == k:
	case k == String && (v.Kind == Number || v.Kind == Boolean):
		v.Errorf("must be a string, not %s; put it in quotes", v.Kind)
	default:
		v.Errorf("must be %s, not %s", k, v.Kind)
	}
	return v.Is(k)
}

// AsString refuses a number or a boolean.
func (v *Value) AsString() string {
	if !v.Expect(String) {
		return ""
	}
	return v.Text
}

// AsScalar returns a string, a number or a boolean as it was written.
func (v *Value) AsScalar() string {
	if v.Is(Boolean) {
		return strings.ToLower(v.Text)
	} else if v.Is(Number) {
		return v.Text
	}
	return v.AsString()
}

// AsFlag reads a boolean.
func (v *Value) AsFlag(usual bool) bool {
	if !v.Expect(Boolean) {
		return usual
	}
	return strings.EqualFold(v.Text, "true")
}

// AsCount reads a whole number.
func (v *Value) AsCount(usual, least, most uint32) uint32 {
	if !v.Expect(Number) {
		return usual
	}
	count, err := strconv.ParseFloat(v.JSON(), 64)
	if err != nil || count != float64(uint32(count)) || count < float64(least) || count > float64(most) {
		v.Errorf("is out of range; use a whole number from %d to %d", least, most)
		return usual
	}
	return uint32(count)
}

// AsOneOf reads a string that is one of the choices.
func (v *Value) AsOneOf(choices ...string) string {
	choice := v.AsString()
	if v.Is(String) && !slices.Contains(choices, choice) {
		v.Errorf("is not an allowed value; %s", diagnostic.Suggest(choice, choices))
		return ""
	}
	return choice
}

// AsList returns a list's items.
func (v *Value) AsList() []*Value {
	if !v.Expect(List) {
		return nil
	}
	return v.Items
}

// AsEntries returns the members of a mapping whose keys are the author's to choose.
func (v *Value) AsEntries() []*Value {
	if !v.Expect(Mapping) {
		return nil
	}
	return v.Items
}

// JSON keeps key order, and every digit of a number.
func (v *Value) JSON() string {
	switch v.Kind {
	case Null:
		return "null"
	case Boolean:
		return v.AsScalar()
	case Number:
		return numberJSON(v.Text)
	case String:
		return string(rawjson.String(v.Text))
	}
	parts := make([]string, len(v.Items))
	for i, item := range v.Items {
		if parts[i] = item.JSON(); v.Kind == Mapping {
			parts[i] = string(rawjson.String(item.Name)) + ":" + parts[i]
		}
	}
	if v.Kind == List {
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
