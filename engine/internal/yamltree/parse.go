// Package yamltree reads a YAML file as values that know where they stand, so
// that a compiler asks for the shapes it wants and each fault has its place.
package yamltree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// maxAliasedBytes is how much aliases may add to a file, with each value
	// counted as valueBytes beside its text.
	maxAliasedBytes = 16 << 20
	valueBytes      = 32
)

// document is a file on its way to becoming values.
type document struct {
	file    *diagnostic.File
	faults  *diagnostic.List
	spans   map[*yaml.Node]diagnostic.Span
	aliased int
	// stopped is set once a limit has been passed.
	stopped bool
}

// Hide returns a source as errors may show it, with each offset unchanged. root
// is nil for a file that has no tree.
type Hide func(source []byte, root *Value) []byte

// Parse resolves aliases and merge keys. It returns nil for a file that is empty
// or cannot be read. hide is nil for one that holds no credential.
func Parse(name string, source []byte, faults *diagnostic.List, hide Hide) (root *Value) {
	source, _, _ = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), source) // The parser refuses bad bytes.
	d := &document{file: &diagnostic.File{Name: name, Text: source}, faults: faults}
	if node, err := onlyDocument(source); err != nil {
		d.syntaxError(err)
	} else if node != nil {
		d.spans = locate(source, node)
		if root = d.build(node, nil, "", 0, false); d.stopped {
			root = nil
		}
	}
	if hide != nil {
		d.file.Text = hide(source, root)
	}
	return root
}

// versionDirective finds a leading `%YAML 1.2`, which the parser would refuse. All
// that differs from 1.1 is for scalarKind to decide.
var versionDirective = regexp.MustCompile(`\A((?:\s|#.*)*%YAML[ \t]+1\.)2`)

func onlyDocument(source []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(versionDirective.ReplaceAll(source, []byte("${1}1")))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root != nil:
			second := document.Content[0]
			return nil, &yaml.LoadError{Message: "a file is one document, and a second starts here", Mark: yaml.Mark{Line: second.Line, Column: second.Column}}
		default:
			root = document.Content[0]
		}
	}
}

func (d *document) syntaxError(err error) {
	place, message := diagnostic.Place{File: d.file}, err.Error()
	if failed, ok := errors.AsType[*yaml.LoadError](err); ok {
		place.Line, place.Column, message = failed.Mark.Line, failed.Mark.Column, failed.Message
		place.Offset = (&scanner{source: d.file.Text}).seek(place.Line, place.Column)
		if start := failed.ContextMark; start.Line > 0 && start.Line != place.Line {
			message += ", " + failed.ContextMsg + " that starts on line " + strconv.Itoa(start.Line)
		}
	}
	if strings.Contains(message, "unknown anchor") { // These words alone quote the file, and so may quote a secret.
		message = "an alias has no anchor"
	}
	fix := "check the indentation, and quote any text that holds `: ` or `${`, or starts with a sign"
	switch source := d.file.Text; {
	case bytes.HasPrefix(source, []byte("```")):
		fix = "remove the lines of ``` around it"
	case bytes.HasPrefix(source[place.Offset:], []byte("\t")):
		fix = "indent with spaces, not tabs"
	case bytes.Contains(source, []byte(":\u00a0")):
		fix = "a no-break space follows a `:` in this file; retype it as a plain one"
	}
	d.faults.Errorf(place, "this is not valid YAML: %.200s; %s", message, fix)
}

func (d *document) placeOf(n *yaml.Node) diagnostic.Place {
	return diagnostic.Place{File: d.file, Offset: d.spans[n].Start, Line: n.Line, Column: n.Column}
}

func (d *document) build(n *yaml.Node, parent *Value, name string, depth int, aliased bool) *Value {
	if n.Alias != nil {
		n, aliased = n.Alias, true
	}
	v := &Value{
		faults: d.faults, Parent: parent, Name: name, Place: d.placeOf(n), End: d.spans[n].End, Text: n.Value, Anchored: n.Anchor != "", Aliased: aliased,
	}
	if v.KeyPlace = v.Place; aliased {
		d.aliased += valueBytes + len(name) + len(n.Value)
	}
	switch {
	case d.stopped:
	case depth > rawjson.MaxDepth:
		d.stop(v, "this is nested more than %d levels deep, or an alias contains itself", rawjson.MaxDepth)
	case d.aliased > maxAliasedBytes:
		d.stop(v, "aliases repeat more than the limit of %d bytes; use fewer of them", maxAliasedBytes)
	case n.Kind == yaml.MappingNode:
		v.Kind = Mapping
		d.addMembers(v, n, depth, aliased)
	case n.Kind == yaml.SequenceNode:
		v.Kind = List
		for i, item := range n.Content {
			v.Items = append(v.Items, d.build(item, v, strconv.Itoa(i), depth+1, aliased))
		}
	default:
		if v.Kind = scalarKind(n); !strings.HasPrefix(n.ShortTag(), "!!") {
			v.Errorf("a tag means nothing here; quote any text that starts with `!`")
		}
	}
	return v
}

func (d *document) stop(v *Value, format string, limit int) {
	d.faults.Errorf(v.Place, format, limit)
	d.stopped = true
}

// addMembers lets a mapping's own keys win over merged ones, and earlier merges over later.
func (d *document) addMembers(v *Value, n *yaml.Node, depth int, aliased bool) {
	own := map[string]*Value{}
	var merged []*Value
	for i := 0; i+1 < len(n.Content) && !d.stopped; i += 2 {
		key := n.Content[i]
		if key.Alias != nil {
			key = key.Alias
		}
		member := d.build(n.Content[i+1], v, key.Value, depth+1, aliased)
		switch member.KeyPlace = d.placeOf(key); {
		case key.Kind != yaml.ScalarNode:
			d.faults.Errorf(member.KeyPlace, "a key must be plain text; quote any value that starts with `{{`")
		case key.ShortTag() == "!!merge":
			members := d.mergedMembers(member)
			merged, v.Items = append(merged, members...), append(v.Items, members...)
		case own[key.Value] != nil:
			member.KeyErrorf("is already given at %v; keep one", own[key.Value].KeyPlace)
			v.Items = append(v.Items, member)
		default:
			own[key.Value], v.Items = member, append(v.Items, member)
		}
	}
	for _, member := range merged {
		if member.Parent = v; own[member.Name] == nil {
			own[member.Name] = member
		}
	}
	if merged != nil {
		v.Items = slices.DeleteFunc(v.Items, func(member *Value) bool { return own[member.Name] != member })
	}
}

func (d *document) mergedMembers(v *Value) (members []*Value) {
	sources := []*Value{v}
	if v.Kind == List {
		sources = v.Items
	}
	for _, source := range sources {
		if source.Kind == Mapping {
			members = append(members, source.Items...)
		} else if !d.stopped {
			source.Errorf("only a mapping can be merged; write `<<: *anchor`")
		}
	}
	return members
}

var numberText = regexp.MustCompile(`^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+|0x[0-9a-fA-F]+)$`)

// scalarKind follows YAML 1.2, in which dates, `1_000` and `no` are text.
func scalarKind(n *yaml.Node) Kind {
	plain := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle|yaml.LiteralStyle|yaml.FoldedStyle|yaml.TaggedStyle) == 0
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return Null
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		return Boolean
	case (plain || tag == "!!int" || tag == "!!float") && numberText.MatchString(n.Value):
		return Number
	}
	return String
}
