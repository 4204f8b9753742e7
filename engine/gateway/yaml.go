package gateway

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
)

// maxValues bounds what a file's aliases can make of it.
const maxValues = 1 << 20

// document is one YAML text, which is read by asking for the shapes that it should have.
type document struct {
	*compiler
	source []byte
	file   *diagnostic.File
	lines  []int // the offset of each
	values int
	// expands is set where a string may hold ${NAME}.
	expands bool
}

// value is a node of a document. An absent one has no node, and reads as empty.
type value struct {
	*document
	node *yaml.Node
	// key is the node that names it, or nil.
	key *yaml.Node
}

// parse returns the root of a document. One with secrets has them hidden in errors.
func (c *compiler) parse(name string, source []byte, hasSecrets bool) value {
	d := &document{compiler: c, source: source, file: &diagnostic.File{Name: c.show(name), Text: source}, expands: hasSecrets}
	offset := 0
	for line := range bytes.Lines(source) {
		d.lines, offset = append(d.lines, offset), offset+len(line)
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
	}
	if hasSecrets {
		d.hideValues(&first, !errors.Is(err, io.EOF))
	}
	switch failed, placed := errors.AsType[*yaml.LoadError](err); {
	case placed && !strings.Contains(failed.Message, "anchor"): // That message quotes a value.
		c.faults.Errorf(d.at(failed.Mark.Line, failed.Mark.Column), "this is not valid YAML: %.200s; check the indentation, and quote any text that holds `: ` or `${`, or starts with `*`", failed.Message)
	case placed:
		c.faults.Errorf(d.at(failed.Mark.Line, failed.Mark.Column), "this is not valid YAML: an alias has no anchor; quote any text that starts with `*`")
	case err == nil:
		c.faults.Errorf(d.at(second.Line, second.Column), "a second YAML document starts here; keep one")
	case !errors.Is(err, io.EOF):
		c.faults.Errorf(d.at(0, 0), "this is not valid YAML; save it as UTF-8 text")
	case len(first.Content) > 0:
		return d.value(first.Content[0], nil)
	}
	return value{document: d}
}

func (d *document) value(node, key *yaml.Node) value {
	if node.Alias != nil {
		node = node.Alias
	}
	if d.values++; d.values == maxValues {
		d.faults.Errorf(d.at(node.Line, node.Column), "the file has more than the limit of %d values, with its aliases spelled out", maxValues)
	}
	if d.values >= maxValues || node.ShortTag() == "!!null" {
		node = nil
	}
	return value{d, node, key}
}

func (d *document) at(line, column int) diagnostic.Place {
	place := diagnostic.Place{File: d.file, Line: line, Column: column, Offset: len(d.source)}
	if line > 0 && line <= len(d.lines) {
		place.Offset = d.lines[line-1]
		for ; column > 1 && place.Offset < len(d.source); column-- {
			_, width := utf8.DecodeRune(d.source[place.Offset:])
			place.Offset += width
		}
	}
	return place
}

func (v value) place() diagnostic.Place {
	if v.node == nil {
		return v.keyPlace()
	}
	return v.at(v.node.Line, v.node.Column)
}

func (v value) keyPlace() diagnostic.Place {
	if v.key == nil {
		return v.at(0, 0)
	}
	return v.at(v.key.Line, v.key.Column)
}

func (v value) errorf(format string, args ...any) { v.faults.Errorf(v.place(), format, args...) }

func (v value) keyErrorf(format string, args ...any) { v.faults.Errorf(v.keyPlace(), format, args...) }

func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// needs reports whether the value is there and has the shape. Another shape is a fault.
func (v value) needs(kind yaml.Kind, shape string) bool {
	if v.node != nil && !v.is(kind) {
		v.errorf("this must be %s", shape)
	}
	return v.is(kind)
}

// members returns a mapping's values in order. Its own keys win over merged ones.
func (v value) members() (members []value) {
	var gather func(from value, depth int)
	seen := map[string]bool{}
	gather = func(from value, depth int) {
		if !from.needs(yaml.MappingNode, "a mapping of keys to values") {
			return
		}
		var merged []value
		own := map[string]bool{}
		for pair := range slices.Chunk(from.node.Content, 2) {
			switch member, name := v.value(pair[1], pair[0]), pair[0].Value; {
			case pair[0].Kind != yaml.ScalarNode:
				member.keyErrorf("a key must be plain text; quote it")
			case own[name]:
				member.keyErrorf("`%.100s` is given twice; keep one", name)
			case pair[0].ShortTag() == "!!merge" && depth == 8:
				member.keyErrorf("merges go more than 8 deep, or one contains itself")
			case pair[0].ShortTag() == "!!merge" && member.is(yaml.SequenceNode):
				merged = member.items()
			case pair[0].ShortTag() == "!!merge":
				merged = []value{member}
			case !seen[name]:
				members, seen[name] = append(members, member), true
			}
			own[pair[0].Value] = true
		}
		for _, other := range merged {
			gather(other, depth+1)
		}
	}
	gather(v, 0)
	return members
}

func (v value) name() string { return v.key.Value }

// fields says how to read each key that a mapping may have.
type fields map[string]func(value)

// read returns the members that were given.
func (v value) read(known fields) map[string]value {
	given := map[string]value{}
	for _, member := range v.members() {
		if read := known[member.name()]; read == nil {
			member.keyErrorf("there is no key `%.100s` here; %s", member.name(), diagnostic.Suggest(member.name(), slices.Sorted(maps.Keys(known))))
		} else if member.node != nil {
			given[member.name()] = member
			read(member)
		}
	}
	return given
}

func (v value) items() (items []value) {
	if v.needs(yaml.SequenceNode, "a list, such as [a, b]") {
		for _, item := range v.node.Content {
			items = append(items, v.value(item, v.key))
		}
	}
	return items
}

// written returns a scalar as it stands in the file.
func (v value) written() string {
	if !v.needs(yaml.ScalarNode, "one value, such as a word") {
		return ""
	}
	return v.node.Value
}
