package manifest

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
	source []byte
	// file is the source as errors show it.
	file    *diagnostic.File
	faults  diagnostic.List
	spans   map[*yaml.Node]span
	aliased int
	// stopped is set once a limit has been passed.
	stopped bool
}

// parse resolves aliases and merge keys. After a fault, root may be nil.
func parse(name string, source []byte) (root *value, d *document) {
	source, _, _ = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), source) // The parser refuses bad bytes.
	d = &document{source: source, file: &diagnostic.File{Name: name}}
	node, err := onlyDocument(source)
	if node != nil {
		d.spans = locate(source, node)
		root = d.build(node, nil, "", 0, false)
	}
	d.file.Text = overwrite(source, d.secretSpans(root))
	switch {
	case err != nil:
		d.syntaxError(err)
	case root == nil || root.kind == null:
		d.faults.Errorf(diagnostic.Place{File: d.file}, "the file is empty; a manifest needs `version` and `server`")
	case root.kind != mapping:
		d.faults.Errorf(root.place, "a manifest is a mapping with `version` and `server`, not %s", root.kind)
	}
	return root, d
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
			return nil, &yaml.LoadError{Message: "a manifest is one document, and a second starts here", Mark: yaml.Mark{Line: second.Line, Column: second.Column}}
		default:
			root = document.Content[0]
		}
	}
}

func (d *document) syntaxError(err error) {
	place, message := diagnostic.Place{File: d.file}, err.Error()
	if failed, ok := errors.AsType[*yaml.LoadError](err); ok {
		place.Line, place.Column, message = failed.Mark.Line, failed.Mark.Column, failed.Message
		place.Offset = (&scanner{source: d.source}).seek(place.Line, place.Column)
		if start := failed.ContextMark; start.Line > 0 && start.Line != place.Line {
			message += ", " + failed.ContextMsg + " that starts on line " + strconv.Itoa(start.Line)
		}
	}
	if at := place.Offset; at < len(d.source) && d.source[at] != d.file.Text[at] || strings.Contains(message, "unknown anchor") {
		message = "a value cannot be read, or an alias has no anchor" // The parser's words may quote a secret.
	}
	d.faults.Errorf(place, "this is not valid YAML: %.200s; check the indentation, and quote any text that holds `: ` or starts with a sign", message)
}

func (d *document) placeOf(n *yaml.Node) diagnostic.Place {
	return diagnostic.Place{File: d.file, Offset: d.spans[n].start, Line: n.Line, Column: n.Column}
}

func (d *document) build(n *yaml.Node, parent *value, name string, depth int, aliased bool) *value {
	if n.Alias != nil {
		n, aliased = n.Alias, true
	}
	v := &value{doc: d, parent: parent, name: name, place: d.placeOf(n), end: d.spans[n].end, text: n.Value, anchored: n.Anchor != ""}
	if v.keyPlace = v.place; aliased {
		d.aliased += valueBytes + len(name) + len(n.Value)
	}
	switch {
	case d.stopped:
	case depth > rawjson.MaxDepth:
		d.stop(v, "this is nested more than %d levels deep, or an alias contains itself", rawjson.MaxDepth)
	case d.aliased > maxAliasedBytes:
		d.stop(v, "aliases repeat more than the limit of %d bytes; use fewer of them", maxAliasedBytes)
	case n.Kind == yaml.MappingNode:
		v.kind = mapping
		d.addMembers(v, n, depth, aliased)
	case n.Kind == yaml.SequenceNode:
		v.kind = list
		for i, item := range n.Content {
			v.items = append(v.items, d.build(item, v, strconv.Itoa(i), depth+1, aliased))
		}
	default:
		if v.kind = scalarKind(n); !strings.HasPrefix(n.ShortTag(), "!!") {
			v.errorf("a tag means nothing in a manifest; quote any text that starts with `!`")
		}
	}
	return v
}

func (d *document) stop(v *value, format string, limit int) {
	d.faults.Errorf(v.place, format, limit)
	d.stopped = true
}

// addMembers lets a mapping's own keys win over merged ones, and earlier merges over later.
func (d *document) addMembers(v *value, n *yaml.Node, depth int, aliased bool) {
	own := map[string]*value{}
	var merged []*value
	for i := 0; i+1 < len(n.Content) && !d.stopped; i += 2 {
		key := n.Content[i]
		if key.Alias != nil {
			key = key.Alias
		}
		member := d.build(n.Content[i+1], v, key.Value, depth+1, aliased)
		switch member.keyPlace = d.placeOf(key); {
		case key.Kind != yaml.ScalarNode:
			d.faults.Errorf(member.keyPlace, "a key must be plain text; quote any value that starts with `{{`")
		case key.ShortTag() == "!!merge":
			members := member.mergedMembers()
			merged, v.items = append(merged, members...), append(v.items, members...)
		case own[key.Value] != nil:
			member.blame(&d.faults, member.keyPlace, "is already given at %v; keep one", own[key.Value].keyPlace)
			v.items = append(v.items, member)
		default:
			own[key.Value], v.items = member, append(v.items, member)
		}
	}
	for _, member := range merged {
		if member.parent = v; own[member.name] == nil {
			own[member.name] = member
		}
	}
	if merged != nil {
		v.items = slices.DeleteFunc(v.items, func(member *value) bool { return own[member.name] != member })
	}
}

func (v *value) mergedMembers() (members []*value) {
	sources := []*value{v}
	if v.kind == list {
		sources = v.items
	}
	for _, source := range sources {
		if source.kind == mapping {
			members = append(members, source.items...)
		} else if !v.doc.stopped {
			source.errorf("only a mapping can be merged; write `<<: *anchor`")
		}
	}
	return members
}

var numberText = regexp.MustCompile(`^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+|0x[0-9a-fA-F]+)$`)

// scalarKind follows YAML 1.2, in which dates, `1_000` and `no` are text.
func scalarKind(n *yaml.Node) kind {
	plain := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle|yaml.LiteralStyle|yaml.FoldedStyle|yaml.TaggedStyle) == 0
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return null
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		return boolean
	case (plain || tag == "!!int" || tag == "!!float") && numberText.MatchString(n.Value):
		return number
	}
	return text
}

// holdsOnlyAnchors is true of a top-level `x-` key that is there to be referred to.
func holdsOnlyAnchors(v *value) bool {
	var anchored func(*value) bool
	anchored = func(v *value) bool { return v.anchored || slices.ContainsFunc(v.items, anchored) }
	return strings.HasPrefix(v.name, "x-") && anchored(v)
}
