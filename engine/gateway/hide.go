package gateway

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
)

// harmless are the keys of config.yaml whose values errors may show.
var harmless = strings.Fields("org mcp policy tools only except prefix timeout max_result_bytes gated trusted pushed credential " +
	"credential_header credential_scheme credential_env cost usd allow_private_urls ip port flow client_auth scopes allow ask deny default")

// hideValues overwrites, in the text that errors show, whatever could be a credential.
// Where the file is broken, that is all but each line's first key.
func hideValues(source []byte, root *yamltree.Value) []byte {
	shown := bytes.Clone(source)
	for i, b := range shown {
		if !strings.ContainsRune(" \t\r\n:,[]{}\"'", rune(b)) {
			shown[i] = '*'
		}
	}
	if root == nil {
		for _, key := range leadingKey.FindAllIndex(source, -1) {
			copy(shown[key[0]:], source[key[0]:key[1]])
		}
	}
	show := func(text string, start int) { // It may follow a quote.
		if at := bytes.Index(source[start:min(start+len(text)+1, len(source))], []byte(text)); at >= 0 {
			copy(shown[start+at:], text)
		}
	}
	for v := range root.All {
		if v.Parent.Is(yamltree.Mapping) {
			show(v.Name, v.KeyPlace.Offset)
		}
		if !v.Aliased && isHarmless(v) {
			show(v.Text, v.Place.Offset)
		}
	}
	return shown
}

var leadingKey = regexp.MustCompile(`(?m)^[^:\n]+: `)

func isHarmless(v *yamltree.Value) bool {
	for v.Parent.Is(yamltree.List) {
		v = v.Parent
	}
	for outer := v.Parent; outer != nil; outer = outer.Parent {
		if outer.Name == "headers" || outer.Name == "env" {
			return false
		}
	}
	return slices.Contains(harmless, v.Name)
}
