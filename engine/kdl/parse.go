package kdl

// Options relax the grammar.
type Options struct {
	// BareBooleans names the properties that may take a bare true or false in KDL 2.
	BareBooleans []string
}

// Parse reads a document.
func Parse(_ []byte, _ Options) ([]*Node, error) {
	return nil, &Error{Pos: Position{Line: 1, Column: 1}, Message: "parsing is not implemented"}
}
