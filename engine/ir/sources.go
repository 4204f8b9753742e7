package ir

import (
	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// EachSource visits every source of a value within a message that has no maps.
func EachSource(message proto.Message, visit func(*beaverv1.Source)) {
	switch m := message.(type) {
	case *beaverv1.Schema: // It has none, and may be large.
		return
	case *beaverv1.Source:
		visit(m)
	}
	for field, value := range message.ProtoReflect().Range {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				EachSource(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			EachSource(value.Message().Interface(), visit)
		}
	}
}
