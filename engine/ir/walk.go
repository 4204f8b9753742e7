package ir

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Walk visits a message, and those within each one for which visit returns true.
// It does not look in maps, of which a policy has none.
func Walk(message proto.Message, visit func(proto.Message) (enter bool)) {
	if !visit(message) {
		return
	}
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for list, i := value.List(), 0; i < list.Len(); i++ {
				Walk(list.Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

// EachSource visits every source of a value within a message.
func EachSource(message proto.Message, visit func(*beaverv1.Source)) {
	Walk(message, func(message proto.Message) bool {
		switch m := message.(type) {
		case *beaverv1.Schema: // It has none, and may be large.
			return false
		case *beaverv1.Source:
			visit(m)
		}
		return true
	})
}
