package kdl

// NewNode returns a node whose arguments are strings.
func NewNode(name string, arguments ...string) *Node {
	n := &Node{Name: name}
	for _, text := range arguments {
		n.Args = append(n.Args, Value{Kind: String, Text: text})
	}
	return n
}

// With adds children to the node, and returns it.
func (n *Node) With(children ...*Node) *Node {
	n.Children = append(n.Children, children...)
	return n
}
