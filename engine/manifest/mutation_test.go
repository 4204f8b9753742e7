package manifest_test

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcp-beaver/mcp-beaver/engine/manifest"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

func TestAnyValueInAnyPlaceIsRefusedWithItsLineOrLoads(t *testing.T) {
	example, err := os.ReadFile("../../examples/gitea/vurb.yaml")
	if err != nil {
		t.Fatal(err)
	}
	grouped := tool("tag: g, parameters: {a: {type: string, enum: [x], default: x}},", "method: PUT, path: '/{{a}}', body: [1]") + `
resources: [{name: R, uri: 'd://{a}', cache: {ttl_seconds: 1}, execute: {type: fetch, url: 'https://h.example/{a}', headers: {A: b}}}]
settings: {exposition: grouped, lifecycle: {max_connections: 1}}`
	others := []yaml.Node{{Kind: yaml.ScalarNode, Value: "~"}, {Kind: yaml.ScalarNode, Tag: "!!str"}, {Kind: yaml.SequenceNode}}
	for _, source := range []string{string(example), grouped} {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(source), &document); err != nil {
			t.Fatal(err)
		}
		var mutate func(*yaml.Node)
		mutate = func(parent *yaml.Node) {
			for i, original := range parent.Content {
				if parent.Kind == yaml.MappingNode && i%2 == 0 {
					continue
				}
				for _, other := range others {
					other.Anchor, parent.Content[i] = original.Anchor, &other
					mutant, _ := yaml.Marshal(&document)
					wantRefusedOrLoaded(t, mutant)
				}
				parent.Content[i] = original
				mutate(original)
			}
		}
		mutate(document.Content[0])
	}
}

func wantRefusedOrLoaded(t *testing.T, source []byte) {
	output, err := manifest.Compile("vurb.yaml", source)
	if err != nil {
		if !strings.Contains(err.Error(), "^") {
			t.Errorf("%v has no place", err)
		}
		return
	}
	server, err := pipeline.NewRuntime(pipeline.Options{}).Load(pipeline.Definition{Policy: output.Policy})
	if err != nil {
		t.Fatalf("%s\ncompiles, but does not load: %v", source, err)
	}
	server.Release()
}
