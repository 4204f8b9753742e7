package ir

import (
	"testing"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestWhatANewerBuildWroteIsRefusedAtAnyDepth(t *testing.T) {
	newField := new(beaverv1.Schema)
	newField.ProtoReflect().SetUnknown([]byte("\xf8\x7f\x01"))
	for inner, refused := range map[*beaverv1.Schema]bool{{Type: beaverv1.Type_TYPE_STRING}: false, {Type: 99}: true, newField: true} {
		input := &beaverv1.Schema{Properties: []*beaverv1.Property{{Schema: inner}, {Schema: new(beaverv1.Schema)}}}
		encoded, _ := Encode(&beaverv1.Policy{Tools: []*beaverv1.Tool{{}, {Input: input}, {}}})
		if _, err := Decode(encoded); (err != nil) != refused {
			t.Errorf("%v gave %v", inner, err)
		}
	}
}
