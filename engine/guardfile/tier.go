package guardfile

import (
	"errors"
	"path"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
)

const maxInheritDepth = 16

var syntaxOptions = kdl.Options{BareBooleans: []string{"required", "raw", "keyed"}}

// tier is one file of an inherit chain.
type tier struct {
	// name is relative to the folder of the served file.
	name    string
	file    *diagnostic.File
	faults  *diagnostic.List
	child   *tier
	parents []*tier
}

func (t *tier) place(at kdl.Position) diagnostic.Place {
	return diagnostic.Place{File: t.file, Offset: at.Offset, Line: at.Line, Column: at.Column}
}

// inherits reports whether base is one of t's ancestors.
func (t *tier) inherits(base *tier) bool {
	return base.child != nil && (base.child == t || t.inherits(base.child))
}

// answersTo reports whether the base's guards bind t's grants under any name. They do
// unless its author could see them, so a second base is no way round the first.
func (t *tier) answersTo(base *tier) bool { return t != base && base.child != nil && !base.inherits(t) }

// resolve turns a path written in this file into a name for Files.
func (t *tier) resolve(written string) string {
	if path.IsAbs(written) {
		return path.Clean(written)
	}
	return path.Join(path.Dir(t.name), written)
}

func (n *node) inherited() bool { return n.tier.child != nil }

// StandsAlone reports whether the source parses, and has a `wrap` that inherits nothing.
func StandsAlone(source []byte) bool {
	nodes, _ := kdl.Parse(source, syntaxOptions) // After an error there are no nodes.
	wraps := newNode(nil, &kdl.Node{Children: nodes}).named("wrap")
	return len(wraps) == 1 && !wraps[0].has("inherit")
}

// load returns a node that holds the whole chain merged, or nil after a fault
// that leaves nothing to compile.
func (c *compiler) load(name string, source []byte) *node {
	return c.loadTier(&tier{name: name}, source, map[string]*tier{})
}

func (c *compiler) loadTier(t *tier, source []byte, seen map[string]*tier) *node {
	seen[t.name] = t
	nodes, err := kdl.Parse(source, syntaxOptions)
	t.faults, t.file = &c.faults, &diagnostic.File{Name: c.files.Show(t.name), Text: diagnostic.Overwrite(source, secretSpans(source, nodes))}
	if syntax, ok := errors.AsType[*kdl.Error](err); ok {
		c.faults.Errorf(t.place(syntax.Pos), "%s", describeSyntaxError(syntax, source, t.file.Text))
		return nil
	}
	root := newNode(t, &kdl.Node{Children: nodes})
	wraps := root.named("wrap", "mcp-upstream")
	switch {
	case len(wraps) == 0:
		for _, n := range root.children {
			if n.HasBlock && n.has("can", "inherit") {
				n.unknown(n.Pos, "node", n.Name, []string{"wrap", "mcp-upstream"})
				return nil
			}
		}
		root.errorf("a guardfile needs one `wrap NAME { ... }` or one `mcp-upstream \"NAME\" { ... }`; add one")
		return nil
	case len(wraps) > 1:
		wraps[1].errorf("there is already a `%s` at %v; a file has one, so move this to a file of its own", wraps[0].Name, wraps[0].place())
		return nil
	case wraps[0].Name != "wrap":
		return root
	}

	var parents []*node
	for _, n := range wraps[0].named("inherit") {
		parent := c.loadParent(n, seen)
		if parent == nil {
			return nil
		}
		parents = append(parents, parent)
	}
	wraps[0].children = slices.DeleteFunc(wraps[0].children, func(n *node) bool { return n.Name == "inherit" })
	merge(root, parents)
	return root
}

func (c *compiler) loadParent(n *node, seen map[string]*tier) *node {
	written := n.word(`"FILE"`)
	if n.finish(); n.failed {
		return nil
	}
	parent := &tier{name: n.tier.resolve(written), child: n.tier}
	depth := 0
	for t := n.tier; t != nil; t = t.child {
		depth++
	}
	source, err := c.files.Policy(parent.name)
	switch earlier := seen[parent.name]; {
	case earlier != nil && (earlier == n.tier || earlier.inherits(n.tier)):
		n.errorf("`%s` inherits from this file in turn; break the cycle", written)
	case earlier != nil:
		n.errorf("`%s` is already inherited, by %s; inherit it once", written, earlier.child.file.Name)
	case depth > maxInheritDepth:
		n.errorf("`inherit` is nested more than %d deep; flatten a base", maxInheritDepth)
	case err != nil:
		n.errorf("%v; the path is relative to this file", err)
	default:
		n.tier.parents = append(n.tier.parents, parent)
		root := c.loadTier(parent, source, seen)
		if root == nil || root.has("wrap") {
			return root
		}
		n.errorf("`%s` has no `wrap`; only a `wrap` can be inherited", written)
	}
	return nil
}

// quiet returns a copy of the tier whose faults go nowhere.
func (t *tier) quiet() *tier {
	copied := *t
	copied.faults = new(diagnostic.List)
	return &copied
}
