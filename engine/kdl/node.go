// Package kdl reads KDL 2 and KDL 1 documents, with positions, and prints KDL 2.
//
// Both languages are specified at https://kdl.dev.
package kdl

import "fmt"

// Position is a place in the source.
type Position struct {
	Offset int // in bytes, from 0
	Line   int // from 1
	Column int // in runes, from 1; a byte-order mark is not counted
}

// Node is a name with its arguments, properties and children.
type Node struct {
	Name     string
	Type     *string // the annotation in `(type)name`, or nil
	Args     []Value
	Props    []Property // in source order, with repeats kept so that a caller can refuse them
	Children []*Node
	HasBlock bool     // `{ }` was written, even if empty
	Pos      Position // of the name
}

// Annotated reports whether the node has a type annotation.
func (n *Node) Annotated() bool { return n.Type != nil }

// Property is a `name=value` pair.
type Property struct {
	Name  string
	Value Value
	Pos   Position // of the name
}

// Kind is the sort of data that a Value holds.
type Kind int

// The kinds of Value.
const (
	String Kind = iota
	Number
	Bool
	Null
)

func (k Kind) String() string {
	switch k {
	case String:
		return "string"
	case Number:
		return "number"
	case Bool:
		return "boolean"
	case Null:
		return "null"
	}
	return fmt.Sprintf("Kind(%d)", int(k))
}

// Value is an argument, or the right side of a property.
type Value struct {
	Kind Kind
	// Text is the decoded text of a String, "true" or "false" for a Bool and "null" for Null.
	// For a Number it is the exact value as a JSON number, or "inf", "-inf" or "nan".
	Text string
	Type *string  // the annotation in `(type)value`, or nil
	Pos  Position // of the literal, after any annotation
	End  int      // the byte offset just past the literal
}

// Annotated reports whether the value has a type annotation.
func (v Value) Annotated() bool { return v.Type != nil }
