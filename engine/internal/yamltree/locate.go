package yamltree

import (
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
)

// locate finds where each node starts. A scalar's span ends where the next node starts.
func locate(source []byte, root *yaml.Node) map[*yaml.Node]diagnostic.Span {
	var nodes []*yaml.Node
	var visit func(*yaml.Node)
	visit = func(n *yaml.Node) {
		nodes = append(nodes, n)
		for _, child := range n.Content {
			visit(child)
		}
	}
	visit(root)
	spans, s := make(map[*yaml.Node]diagnostic.Span, len(nodes)), scanner{source: source}
	for i, n := range nodes {
		span := diagnostic.Span{Start: s.seek(n.Line, n.Column), End: len(source)}
		if i+1 < len(nodes) {
			span.End = s.seek(nodes[i+1].Line, nodes[i+1].Column)
		}
		spans[n] = span
	}
	return spans
}

// scanner turns lines and columns into offsets. It only moves forwards.
type scanner struct {
	source []byte
	// line and column count from 0.
	offset, line, column int
}

// seek takes a line and a column that count from 1.
func (s *scanner) seek(line, column int) int {
	for s.offset < len(s.source) && (s.line+1 < line || s.line+1 == line && s.column+1 < column) {
		r, width := utf8.DecodeRune(s.source[s.offset:])
		s.offset, s.column = s.offset+width, s.column+1
		switch {
		case r == '\r' && s.offset < len(s.source) && s.source[s.offset] == '\n':
		case r == '\n', r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			s.line, s.column = s.line+1, 0
		}
	}
	return s.offset
}
