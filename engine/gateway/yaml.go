package gateway

import (
	"maps"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
)

// value is a YAML value in the hands of the compiler.
type value struct {
	*yamltree.Value
	*compiler
	// expands is set where a string may hold ${NAME}.
	expands bool
}

// parse returns the root of a file, which has no Value if it is empty. Only
// config.yaml has references and credentials.
func (c *compiler) parse(name string, source []byte) value {
	var hide yamltree.Hide
	if name == ConfigFile {
		hide = hideValues
	}
	return value{yamltree.Parse(c.show(name), source, &c.faults, hide), c, name == ConfigFile}
}

func (v value) wrap(values []*yamltree.Value) []value {
	wrapped := make([]value, len(values))
	for i, inner := range values {
		wrapped[i] = value{inner, v.compiler, v.expands}
	}
	return wrapped
}

func (v value) items() []value   { return v.wrap(v.AsList()) }
func (v value) members() []value { return v.wrap(v.AsEntries()) }

// fields says how to read each key that a mapping may have. One with no value is not read.
type fields map[string]func(value)

func (v value) read(known fields) {
	if v.Is(yamltree.Null) {
		return
	}
	for _, member := range v.wrap(v.AsBlock(slices.Sorted(maps.Keys(known))...).AsEntries()) {
		if read := known[member.Name]; read != nil && !member.Is(yamltree.Null) {
			read(member)
		}
	}
}

func (v value) has(key string) bool { return v.Get(key) != nil }

// isScalar is false for a value that written has refused.
func (v value) isScalar() bool { return !v.Is(yamltree.List) && !v.Is(yamltree.Mapping) }

// written returns a scalar of any type as it stands in the file.
func (v value) written() string {
	if !v.isScalar() {
		v.Errorf("must be one value, such as a word, not %s", v.Kind)
	} else if !v.Is(yamltree.Null) {
		return v.Text
	}
	return ""
}
