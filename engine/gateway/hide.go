package gateway

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// harmless are the keys of config.yaml whose values errors may show.
var harmless = strings.Fields("org mcp policy tools only except prefix timeout max_result_bytes gated trusted pushed credential " +
	"credential_header credential_scheme credential_env cost usd allow_private_urls ip port flow client_auth scopes allow ask deny default")

// hideValues overwrites, in the text that errors show, whatever could be a credential.
// Where the file is broken, that is all but each line's first key.
func (d *document) hideValues(root *yaml.Node, broken bool) {
	text := bytes.Clone(d.source)
	for i, b := range text {
		if !strings.ContainsRune(" \t\r\n:,[]{}\"'", rune(b)) {
			text[i] = '*'
		}
	}
	d.file.Text = text
	if broken {
		for _, start := range d.lines {
			if end := start + bytes.IndexAny(d.source[start:], ":\n"); end > start && bytes.HasPrefix(d.source[end:], []byte(": ")) {
				copy(text[start:], d.source[start:end])
			}
		}
		return
	}
	var visit func(node *yaml.Node, shown, private bool)
	visit = func(node *yaml.Node, shown, private bool) {
		if shown && node.Kind == yaml.ScalarNode {
			start := d.at(node.Line, node.Column).Offset
			if at := bytes.Index(d.source[start:min(start+len(node.Value)+1, len(text))], []byte(node.Value)); at >= 0 {
				copy(text[start+at:], node.Value)
			}
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode || i%2 == 0 {
				visit(child, shown || node.Kind == yaml.MappingNode, private)
				continue
			}
			key := node.Content[i-1].Value
			inner := private || key == "headers" || key == "env"
			visit(child, !inner && child.Kind != yaml.MappingNode && slices.Contains(harmless, key), inner)
		}
	}
	visit(root, false, false)
}
