package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	anyType     = beaverv1.Type_TYPE_UNSPECIFIED
	stringType  = beaverv1.Type_TYPE_STRING
	booleanType = beaverv1.Type_TYPE_BOOLEAN
	integerType = beaverv1.Type_TYPE_INTEGER
	numberType  = beaverv1.Type_TYPE_NUMBER
	objectType  = beaverv1.Type_TYPE_OBJECT
	arrayType   = beaverv1.Type_TYPE_ARRAY
)

var typeNames = map[string]beaverv1.Type{
	"string": stringType, "file": stringType, "boolean": booleanType, "integer": integerType,
	"number": numberType, "object": objectType, "array": arrayType,
}

// typesOf returns the types other than null that every part allows.
func typesOf(m mode, p parts) (types []beaverv1.Type, nullable bool, err error) {
	stated := p.each("type")
	types, nullable = []beaverv1.Type{anyType}, len(stated) > 0
	for _, names := range stated {
		var common []beaverv1.Type
		allowsNull := false
		for written := range rawjson.Each(names.raw()) {
			name := strings.ToLower(rawjson.Text(written))
			t, known := typeNames[name]
			if !known && name != "null" {
				return nil, false, fmt.Errorf("a schema has the unknown type `%.50s`", name)
			}
			allowsNull = allowsNull || !known
			if t, shared := intersect(types, t); known && shared && !slices.Contains(common, t) {
				common = append(common, t)
			}
		}
		types, nullable = common, nullable && allowsNull
	}
	if len(stated) == 0 && m == asInput {
		types[0] = inferType(p)
	}
	if enum, limited := enumOf(p); limited {
		nullable = (nullable || len(stated) == 0) && slices.Contains(enum, "null")
	}
	return types, nullable || p.flag("nullable") || p.flag("x-nullable"), nil
}

func intersect(types []beaverv1.Type, t beaverv1.Type) (beaverv1.Type, bool) {
	switch {
	case slices.Contains(types, anyType) || slices.Contains(types, t):
		return t, true
	case t == integerType:
		return integerType, slices.Contains(types, numberType)
	}
	return integerType, t == numberType && slices.Contains(types, integerType)
}

// inferType reads a schema that states no type as its author meant it, since hosts want one.
func inferType(p parts) beaverv1.Type {
	switch {
	case p.has("properties", "additionalProperties", "patternProperties"):
		return objectType
	case p.has("items", "prefixItems"):
		return arrayType
	case p.has("pattern", "minLength", "maxLength", "contentEncoding", "contentMediaType") || p.first("format").text() == "binary":
		return stringType
	}
	enum, _ := enumOf(p)
	var types []beaverv1.Type
	for _, member := range enum {
		switch rawjson.Kind([]byte(member)) {
		case 'n':
		case '"':
			types = append(types, stringType)
		case 't', 'f':
			types = append(types, booleanType)
		case '0':
			types = append(types, numberType)
		default:
			return anyType
		}
	}
	if types = slices.Compact(types); len(types) == 1 {
		return types[0]
	}
	return anyType
}

// enumOf returns the values that every part's enum or const allows, if any part has one.
func enumOf(p parts) (members []string, limited bool) {
	var lists [][]*value
	for _, enum := range p.each("enum") {
		if len(enum.list()) > 0 {
			lists = append(lists, enum.list())
		}
	}
	for _, constant := range p.each("const") {
		lists = append(lists, []*value{constant})
	}
	listed := map[string]int{}
	for i, list := range lists {
		members = nil
		for _, member := range list {
			if text := member.compact(); listed[text] == i {
				listed[text]++
				members = append(members, text)
			}
		}
	}
	return members, len(lists) > 0
}
