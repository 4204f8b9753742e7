package kdl

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

type version int

const (
	kdl1 version = 1
	kdl2 version = 2
)

var versionMarker = regexp.MustCompile(
	`^\x{FEFF}?/-[\t\p{Zs}]*kdl-version[\t\p{Zs}]+([12])[\t\p{Zs}]*[\n\v\f\r\x{85}\x{2028}\x{2029}]`)

// Options relax the grammar.
type Options struct {
	// BareBooleans names the properties that may take a bare true or false in KDL 2.
	BareBooleans []string
}

// Parse reads src as KDL 2 or, failing that, as KDL 1. If it is neither, the error is
// the one for KDL 2. A first line of `/- kdl-version 1` or `2` allows that version alone.
// Any error is an *Error.
//
// Blocks nest up to 128 deep, and a number has up to 1024 characters. CRLF inside a string
// is read as LF in both versions, so the way a file was saved does not change its data.
//
// Three bare words that KDL allows are refused, because they would quietly mean something
// that nobody intends: the `https:` of an unquoted URL, whose rest is a comment; a word that
// starts with a typographic quote; and a KDL 1 name that starts with `#`.
func Parse(src []byte, opts Options) ([]*Node, error) {
	text := string(src)
	if marker := versionMarker.FindStringSubmatch(text); marker != nil {
		return parseAs(version(marker[1][0]-'0'), text, opts)
	}
	nodes, err := parseAs(kdl2, text, opts)
	if err != nil {
		if old, oldErr := parseAs(kdl1, text, opts); oldErr == nil {
			return old, nil
		}
	}
	return nodes, err
}

// parser descends the grammar of either version.
type parser struct {
	scanner
	opts  Options
	depth int
}

func parseAs(v version, src string, opts Options) ([]*Node, error) {
	p := parser{scanner: newScanner(v, src), opts: opts}
	if err := p.checkCharacters(); err != nil {
		return nil, err
	}
	nodes, err := p.nodes()
	if err != nil {
		return nil, err
	}
	if !p.atEnd() {
		return nil, p.errorAt(p.off, "this `}` closes no block", "remove it, or add the missing `{`")
	}
	return nodes, nil
}

// nodes reads up to a closing brace or the end of the source.
func (p *parser) nodes() ([]*Node, error) {
	var nodes []*Node
	for {
		if err := p.skipLineSpace(); err != nil {
			return nil, err
		}
		if p.atEnd() || p.at("}") {
			return nodes, nil
		}
		dropped, err := p.skipSlashdash()
		if err != nil {
			return nil, err
		}
		node, err := p.node()
		if err != nil {
			return nil, err
		}
		if !dropped {
			nodes = append(nodes, node)
		}
	}
}

func (p *parser) node() (*Node, error) {
	annotation, err := p.annotation()
	if err != nil {
		return nil, err
	}
	name, err := p.name("a node name")
	if err != nil {
		return nil, err
	}
	node := &Node{Name: name.Text, Type: annotation, Pos: name.Pos}
	return node, p.nodeBody(node)
}

// nodeBody reads what follows a node's name: entries, then blocks, then its end.
func (p *parser) nodeBody(node *Node) error {
	afterBlock := false
	for {
		start := p.off
		if err := p.skipNodeSpace(); err != nil {
			return err
		}
		spaced := p.off > start
		if p.skipNodeEnd() {
			return nil
		}
		dropped, err := p.skipSlashdash()
		if err != nil {
			return err
		}
		into := node
		if dropped {
			into = new(Node)
		}
		switch {
		case p.at("{") && (into.HasBlock || afterBlock && p.version == kdl1):
			err = p.errorAt(p.off, "a node takes only one block", "merge the blocks")
		case p.at("{"):
			afterBlock = true
			err = p.block(into)
		case p.at("}"):
			err = p.errorAt(p.off, "in KDL 1 a node must end before `}`", "put `;` before it")
		case afterBlock:
			err = p.errorAt(p.off, "a node must end after its block", "add `;` or start a new line")
		case spaced || dropped && p.version == kdl2:
			err = p.entry(into)
		default:
			err = p.unexpected("a space")
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) block(node *Node) (err error) {
	open := p.off
	if p.depth == rawjson.MaxDepth { // Commented out or not.
		return p.errorAt(open, fmt.Sprintf("blocks are nested past the limit of %d", rawjson.MaxDepth), "")
	}
	p.off++
	p.depth++
	node.HasBlock = true
	if node.Children, err = p.nodes(); err != nil {
		return err
	}
	p.depth--
	if !p.skip("}") {
		return p.errorAt(open, "this block is never closed", "add `}` to it or to a block inside it")
	}
	return nil
}

// entry reads one argument or property into node.
func (p *parser) entry(node *Node) error {
	first, err := p.annotatedLiteral()
	if err != nil {
		return err
	}
	if err := p.skipPadding(); err != nil {
		return err
	}
	if !p.skip("=") {
		p.off = first.End // the space separates this entry from the next
		node.Args = append(node.Args, first.Value)
		return p.checkValue(first)
	}

	if first.Annotated() {
		return p.errorAt(first.Pos.Offset, "a property name takes no type annotation", "move it after the `=`")
	}
	if err := p.checkName(first, "a property name"); err != nil {
		return err
	}
	if err := p.skipPadding(); err != nil {
		return err
	}
	value, err := p.annotatedLiteral()
	if err != nil {
		return err
	}
	node.Props = append(node.Props, Property{Name: first.Text, Value: value.Value, Pos: first.Pos})
	if value.Kind == Bool && slices.Contains(p.opts.BareBooleans, first.Text) {
		return nil
	}
	return p.checkValue(value)
}

func (p *parser) annotatedLiteral() (literal, error) {
	annotation, err := p.annotation()
	if err != nil {
		return literal{}, err
	}
	lit, err := p.literal("a value")
	lit.Type = annotation
	return lit, err
}

// annotation reads `(type)`, if that is next.
func (p *parser) annotation() (*string, error) {
	if !p.skip("(") {
		return nil, nil
	}
	if err := p.skipPadding(); err != nil {
		return nil, err
	}
	name, err := p.name("a type name")
	if err != nil {
		return nil, err
	}
	if err := p.skipPadding(); err != nil {
		return nil, err
	}
	if !p.skip(")") {
		return nil, p.unexpected("`)`")
	}
	return new(name.Text), p.skipPadding()
}

func (p *parser) name(role string) (literal, error) {
	lit, err := p.literal(role)
	if err != nil {
		return lit, err
	}
	return lit, p.checkName(lit, role)
}

func (p *parser) checkName(lit literal, role string) error {
	if lit.Kind == String {
		return nil
	}
	written := p.src[lit.Pos.Offset:lit.End]
	return p.errorAt(lit.Pos.Offset, fmt.Sprintf("%s cannot be %s", code(written), role), quoteFix(written))
}

// checkValue applies the rule on which the versions are opposites: a bare value must be
// a keyword in KDL 1, and must not be one in KDL 2.
func (p *parser) checkValue(lit literal) error {
	switch {
	case lit.bare && p.version == kdl1 && lit.Kind == String:
		return p.errorAt(lit.Pos.Offset, "in KDL 1 a string value needs quotes", quoteFix(lit.Text))
	case lit.bare && p.version == kdl2 && lit.Kind != String:
		return p.errorAt(lit.Pos.Offset, fmt.Sprintf("a bare `%s` is not a value", lit.Text),
			fmt.Sprintf("write `#%s`, or `%q` for text", lit.Text, lit.Text))
	}
	return nil
}
