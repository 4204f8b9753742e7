package diff

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Which way a bound moves to allow more.
const (
	down = -1
	up   = 1
	// anyWay is for a rule that has no order: another one may allow anything.
	anyWay = 0
)

// schemaBounds are the fields of a schema that only ever refuse a value.
var schemaBounds = []struct {
	field  protoreflect.Name
	words  string
	looser int
}{
	{"minimum", "the minimum", down},
	{"maximum", "the maximum", up},
	{"exclusive_minimum", "the exclusive minimum", down},
	{"exclusive_maximum", "the exclusive maximum", up},
	{"min_length", "the least length", down},
	{"max_length", "the greatest length", up},
	{"min_items", "min-items", down},
	{"max_items", "max-items", up},
	{"min_properties", "the least number of keys", down},
	{"max_properties", "the greatest number of keys", up},
	{"multiple_of", "the step", anyWay},
	{"pattern", "the pattern", anyWay},
}

// bounds returns the fields that it has judged.
func (r report) bounds(old, now *beaverv1.Schema) []protoreflect.Name {
	r.guard(old.GetUniqueItems(), now.GetUniqueItems(), "refuses repeated items")
	judged := []protoreflect.Name{"unique_items"}
	if old.GetNot() == nil && len(old.GetAllOf()) == 0 {
		r.guard(false, now.GetNot() != nil || len(now.GetAllOf()) > 0, "has further conditions to meet")
		judged = append(judged, "not", "all_of")
	}
	for _, b := range schemaBounds {
		from, to := fieldText(old, b.field), fieldText(now, b.field)
		loosened := 1
		if x, y := schema.Number(from), schema.Number(to); x != nil && y != nil && b.looser != anyWay {
			loosened = b.looser * y.Cmp(x)
		}
		r.bound(b.words, from, to, loosened)
		judged = append(judged, b.field)
	}
	return judged
}

func fieldText(s *beaverv1.Schema, name protoreflect.Name) string {
	message := s.ProtoReflect()
	if field := message.Descriptor().Fields().ByName(name); message.Has(field) {
		return message.Get(field).String()
	}
	return ""
}
