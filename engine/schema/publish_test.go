package schema_test

import (
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

func TestPublish(t *testing.T) {
	const definitions = `definitions{name:"t" schema{type:TYPE_ARRAY items{ref:"t" type:TYPE_OBJECT}}}`
	for text, want := range map[string]string{
		`type:TYPE_INTEGER description:'a "b"' maximum:"9007199254740993"`: `{"type":"integer","description":"a \"b\"","maximum":9007199254740993}`,
		`type:TYPE_ARRAY`: `{"type":"array","items":{}}`,
		`type:TYPE_STRING nullable:true max_length:0`:                `{"anyOf":[{"type":"string","maxLength":0},{"type":"null"}]}`,
		`one_of{type:TYPE_STRING} one_of{type:TYPE_BOOLEAN}`:         `{"anyOf":[{"type":"string"},{"type":"boolean"}]}`,
		`type:TYPE_STRING all_of{pattern:"a"} not{pattern:"b"}`:      `{"type":"string"}`,
		`type:TYPE_ARRAY max_items:1 prefix_items{type:TYPE_STRING}`: `{"type":"array","items":{"anyOf":[{"type":"string"}]},"maxItems":1}`,
		`ref:"t"`: `{"type":"array","items":{"type":"object","description":"Has the same form as the value that encloses it."}}`,
		`type:TYPE_OBJECT properties{name:"a"} properties{name:"b" required:true} exclusive{names:"a" names:"b"}`: `{"type":"object","properties":{` +
			`"a":{"description":"Cannot be given together with \"b\"."},"b":{"description":"Cannot be given together with \"a\"."}},"required":["b"]}`,
	} {
		published := schema.Publish(parse(t, withArgument(text)+definitions))
		if got := rawjson.Member(rawjson.Member(published, "properties"), "v"); rawjson.Check(published) != nil || string(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", text, published, want)
		}
	}
}

func TestDeclaredSize(t *testing.T) {
	const upload = `type:TYPE_STRING base64:true max_length:100`
	for text, want := range map[string]int64{
		upload:                          100,
		`type:TYPE_STRING max_length:9`: 0,
		`type:TYPE_STRING base64:true`:  0,
		`type:TYPE_ARRAY max_items:3 items{` + upload + `}`:          300,
		`any_of{` + upload + `} any_of{` + upload + `}`:              100,
		`type:TYPE_ARRAY max_items:4000000000 items{` + upload + `}`: schema.MaxDeclaredSize,
	} {
		if got := schema.DeclaredSize(parse(t, withArgument(text))); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
