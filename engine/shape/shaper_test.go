package shape_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var keys = []string{"a", "b", "<"} // encoding/json escapes the last.

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth == 4 || kind == 0 && depth > 0:
		return rapid.SampledFrom([]any{nil, true, 1.5, "", `\`, `some "text" that ends in \`, "}],:"}).Draw(t, "scalar")
	case kind == 1:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return drawValue(t, depth+1) }), 0, 3).Draw(t, "array")
	}
	object := map[string]any{}
	for _, key := range keys {
		if rapid.IntRange(0, 3).Draw(t, "present") != 1 {
			object[key] = drawValue(t, depth+1)
		}
	}
	return object
}

func drawPath(t *rapid.T, more ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(more, keys...)), 1, 2).Draw(t, "path"), ".")
}

func shaped(t *testing.T, rules *beaverv1.Shaping, body []byte) []byte {
	t.Helper()
	shaper, err := shape.Compile(&beaverv1.Tool{Shaping: rules})
	if err != nil {
		t.Fatal(err)
	}
	result, err := shaper.Result(t.Context(), new(call.Call), &call.Reply{Body: bytes.Clone(body)})
	if err != nil {
		t.Fatal(err)
	}
	if result.Text != nil {
		return result.Text.Body
	}
	return bytes.Join(result.Structured[:], nil)
}

type envelope struct {
	Coverage struct{ Items map[string]int }
	Result   json.RawMessage
}

func opened(t *testing.T, rules *beaverv1.Shaping, body []byte) (e envelope) {
	t.Helper()
	if whole := shaped(t, rules, body); json.Unmarshal(whole, &e) != nil {
		t.Fatalf("%v on %s gave %s", rules, body, whole)
	}
	return e
}

func TestOnePassGivesWhatSeveralWould(t *testing.T) {
	for seed := range 1000 {
		var body []byte
		rules := rapid.Custom(func(t *rapid.T) *beaverv1.Shaping {
			body, _ = json.Marshal(drawValue(t, 0))
			path := drawPath(t, "0", "length")
			path = rapid.SampledFrom([]string{path, path + "[]", "[].{b, " + strings.TrimPrefix(path, "b") + "x, a}", path + "[].{<, a[].b, a.a}"}).Draw(t, "form")
			return &beaverv1.Shaping{
				Redactions: []string{rapid.SampledFrom([]string{"", "*."}).Draw(t, "depth") + drawPath(t, "0", "*")},
				Selections: []string{strings.Replace(path, " .", " ", 1), "b.b.b", "a.a.a"}[:rapid.IntRange(1, 3).Draw(t, "paths")],
			}
		}).Example(seed)

		hidden := opened(t, &beaverv1.Shaping{Redactions: rules.GetRedactions()}, body)
		want, got := opened(t, &beaverv1.Shaping{Selections: rules.GetSelections()}, hidden.Result), opened(t, rules, body)
		if !bytes.Equal(got.Result, want.Result) || !reflect.DeepEqual(got.Coverage, opened(t, nil, got.Result).Coverage) {
			t.Fatalf("%v on %s\ngave %s with %v\nwant %s", rules, body, got.Result, got.Coverage, want.Result)
		}
		var indented bytes.Buffer
		_ = json.Indent(&indented, body, "", "  ")
		if text := shaped(t, &beaverv1.Shaping{Presentation: beaverv1.Presentation_PRESENTATION_TEXT}, body); !bytes.Equal(text, indented.Bytes()) {
			t.Fatalf("%s was indented as %s", body, text)
		}
	}
}

func TestDeepNestingDoesNotSwellText(t *testing.T) {
	body := []byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))
	for _, presentation := range []beaverv1.Presentation{beaverv1.Presentation_PRESENTATION_TEXT, beaverv1.Presentation_PRESENTATION_TOON} {
		if text := shaped(t, &beaverv1.Shaping{Presentation: presentation}, body); len(text) > 2*len(body) || !json.Valid(text) {
			t.Errorf("%v made %d bytes of %d", presentation, len(text), len(body))
		}
	}
}
