package schema_test

import (
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func parse(t testing.TB, text string) *beaverv1.Schema {
	t.Helper()
	s := new(beaverv1.Schema)
	if err := prototext.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func compile(t testing.TB, text string) *schema.Validator {
	t.Helper()
	validator, err := schema.Compile(parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

// withArgument returns an input whose one argument, v, has the schema.
func withArgument(schema string) string {
	return `type:TYPE_OBJECT properties{name:"v" schema{` + schema + `}}`
}
