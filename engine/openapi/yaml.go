package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// mergeKey stands for YAML's `<<`, which in quotes is an ordinary key.
const mergeKey = "\x00<<"

// yamlToJSON goes by way of nodes, which keep key order and every digit.
func yamlToJSON(text []byte, maxBytes int64) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("it is not valid YAML: %.300s", err.Error())
	}
	if len(document.Content) == 0 {
		return []byte("null"), nil
	}
	w := jsonWriter{json: make([]byte, 0, len(text)), maxBytes: maxBytes, written: map[*yaml.Node][2]int{}}
	err := w.write(document.Content[0], 0)
	return w.json, err
}

type jsonWriter struct {
	json     []byte
	maxBytes int64
	// written holds where each anchored node's text is. Copying it makes a tower
	// of aliases reach the size limit at the speed of memory.
	written map[*yaml.Node][2]int
}

func (w *jsonWriter) write(n *yaml.Node, depth int) (err error) {
	switch {
	case int64(len(w.json)) > w.maxBytes:
		return tooLarge(w.maxBytes)
	case depth > rawjson.MaxDepth:
		return fmt.Errorf("at line %d it is nested more than %d levels deep, or an alias contains itself", n.Line, rawjson.MaxDepth)
	}
	start := len(w.json)
	switch n.Kind {
	case yaml.AliasNode:
		span, done := w.written[n.Alias]
		if !done {
			return w.write(n.Alias, depth+1)
		}
		if int64(start+span[1]-span[0]) > w.maxBytes {
			return tooLarge(w.maxBytes)
		}
		w.json = append(w.json, w.json[span[0]:span[1]]...)
	case yaml.MappingNode:
		err = w.mapping(n, depth)
	case yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			w.json = rawjson.AppendComma(w.json)
			err = w.write(n.Content[i], depth+1)
		}
		w.json = append(w.json, ']')
	default:
		w.scalar(n)
	}
	if n.Anchor != "" {
		w.written[n] = [2]int{start, len(w.json)}
	}
	return err
}

// mapping keeps a merge key as it is, for value to apply if it is ever opened.
func (w *jsonWriter) mapping(n *yaml.Node, depth int) error {
	w.json = append(w.json, '{')
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := cmp.Or(n.Content[i].Alias, n.Content[i])
		name := key.Value
		if key.ShortTag() == "!!merge" {
			name = mergeKey
		}
		w.json = rawjson.AppendName(w.json, name)
		if err := w.write(n.Content[i+1], depth+1); err != nil {
			return err
		}
	}
	w.json = append(w.json, '}')
	return nil
}

func (w *jsonWriter) scalar(n *yaml.Node) {
	switch n.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
		if json.Valid([]byte(n.Value)) {
			w.json = append(w.json, n.Value...)
			return
		}
		var decoded any // Another spelling, such as ~, True or 0x1F.
		if n.Decode(&decoded) == nil {
			if text, err := json.Marshal(decoded); err == nil {
				w.json = append(w.json, text...)
				return
			}
		}
	}
	w.json = rawjson.AppendString(w.json, n.Value)
}
