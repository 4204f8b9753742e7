package guardfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
)

// node is a KDL node that remembers which of its parts have been read. Whatever
// its reader leaves unread is an error, so nothing in a file is silently ignored.
type node struct {
	kdl.Node
	tier     *tier
	children []*node

	readArgs, readBlock bool
	readProps           []string
	// anyProps is set where properties are data, and may have any name.
	anyProps bool
	// failed is set once the node itself has been blamed for something.
	failed bool
	// dropped nodes have no effect, and are left out of the flat file.
	dropped bool
	// replaces is the inherited grant that this one restates.
	replaces *node
}

func newNode(t *tier, syntax *kdl.Node) *node {
	n := &node{Node: *syntax, tier: t}
	for _, child := range syntax.Children {
		n.children = append(n.children, newNode(t, child))
	}
	return n
}

func (n *node) place() diagnostic.Place { return n.tier.place(n.Pos) }

func (n *node) errorf(format string, args ...any) { n.errorAt(n.Pos, format, args...) }

func (n *node) errorAt(at kdl.Position, format string, args ...any) {
	n.failed = true
	n.tier.faults.Errorf(n.tier.place(at), format, args...)
}

func (n *node) warnf(format string, args ...any) { n.tier.faults.Warnf(n.place(), format, args...) }

// unknown blames a name that is not one of the known ones.
func (n *node) unknown(at kdl.Position, what, name string, known []string) {
	n.errorAt(at, "unknown %s `%.100s`; %s", what, name, n.tier.faults.Suggest(name, known))
}

// keysOf lists names for unknown, unless the fault would only be counted.
func keysOf[V any](n *node, known map[string]V) []string {
	if n.tier.faults.Full() {
		return nil
	}
	return slices.Sorted(maps.Keys(known))
}

// step is one step in reading a block.
type step struct {
	names []string
	// limited steps take one node at most, and required ones at least one.
	limited, required bool
	read              func(*node)
	run               func()
}

// many reads every child that has one of the space-separated names.
func many(names string, read func(*node)) step {
	return step{names: strings.Fields(names), read: read}
}

func once(name string, read func(*node)) step {
	return step{names: []string{name}, read: read, limited: true}
}

func needed(s step) step {
	s.required = true
	return s
}

// then runs between the steps that read children.
func then(run func()) step { return step{run: run} }

// read takes the node's children through the steps, in the order of the steps.
func (n *node) read(steps ...step) {
	n.readBlock = true
	var known []string
	for _, s := range steps {
		known = append(known, s.names...)
	}
	misspelt := false
	for _, child := range n.children {
		if !slices.Contains(known, child.Name) {
			child.unknown(child.Pos, "node", child.Name, known)
			misspelt = true
		}
	}
	for _, s := range steps {
		if s.run != nil {
			s.run()
			continue
		}
		children := n.named(s.names...)
		if s.required && len(children) == 0 && !misspelt {
			n.errorf("`%s` needs a `%s` inside it; add one", n.Name, s.names[0])
		}
		for i, child := range children {
			if s.limited && i > 0 {
				child.errorf("`%s` is already stated at %v; keep one", child.Name, children[0].place())
				continue
			}
			s.read(child)
			child.finish()
		}
	}
}

// named returns the children that have one of the names.
func (n *node) named(names ...string) (found []*node) {
	for _, child := range n.children {
		if slices.Contains(names, child.Name) {
			found = append(found, child)
		}
	}
	return found
}

func (n *node) has(names ...string) bool { return len(n.named(names...)) > 0 }

// finish refuses what the node's reader did not ask for.
func (n *node) finish() {
	if n.failed || n.dropped {
		return
	}
	annotated := n.Annotated() || slices.ContainsFunc(n.Args, kdl.Value.Annotated)
	seen := map[string]bool{}
	for _, p := range n.Props {
		if !n.anyProps && !slices.Contains(n.readProps, p.Name) {
			n.unknown(p.Pos, "property", p.Name, n.readProps)
		} else if seen[p.Name] {
			n.errorAt(p.Pos, "`%s` is given twice; keep one", p.Name)
		}
		seen[p.Name], annotated = true, annotated || p.Value.Annotated()
	}
	if annotated {
		n.errorf("a `(type)` annotation means nothing in a guardfile; remove it")
	}
	if !n.readArgs && len(n.Args) > 0 {
		n.errorAt(n.Args[0].Pos, "`%s` takes no argument; remove it", n.Name)
	}
	if !n.readBlock && len(n.children) > 0 {
		n.errorAt(n.children[0].Pos, "this `%s` takes no block; remove it", n.Name)
	}
}

// claim reports whether n is the first node to state the thing, and blames it if not.
func (c *compiler) claim(n *node, format string, args ...any) bool {
	thing := fmt.Sprintf(format, args...)
	if first := c.claimed[thing]; first != nil {
		n.errorf("%s is already stated at %v; keep one", thing, first.place())
		return false
	}
	c.claimed[thing] = n
	return true
}

// print writes the node's children as a document.
func (n *node) print() []byte { return kdl.Print(n.syntax().Children) }

func (n *node) syntax() *kdl.Node {
	syntax := n.Node
	syntax.Children = nil
	for _, child := range n.children {
		if !child.dropped {
			syntax.Children = append(syntax.Children, child.syntax())
		}
	}
	return &syntax
}
