package manifest

import (
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var types = map[string]beaverv1.Type{
	"string": beaverv1.Type_TYPE_STRING, "number": beaverv1.Type_TYPE_NUMBER, "boolean": beaverv1.Type_TYPE_BOOLEAN,
	"integer": beaverv1.Type_TYPE_INTEGER, "array": beaverv1.Type_TYPE_ARRAY, "object": beaverv1.Type_TYPE_OBJECT,
}

func readParameter(v *value) *beaverv1.Property {
	fields := v.mapping("type", "required", "description", "enum", "default")
	if strings.HasPrefix(v.name, secretArgument) || strings.HasPrefix(v.name, builtInArgument) {
		v.errorf("a parameter's name cannot start with `%s` or `%s`; rename it", secretArgument, builtInArgument)
	}
	s := &beaverv1.Schema{
		Type:        types[fields.need("type").oneOf("string", "number", "boolean", "integer", "array", "object")],
		Description: fields.get("description").prose(),
	}
	if s.GetType() == beaverv1.Type_TYPE_OBJECT {
		s.Undeclared = beaverv1.Undeclared_UNDECLARED_KEEP
	}
	if enum := fields.get("enum"); enum.is(list) && len(enum.items) == 0 {
		enum.errorf("allows no value at all; list some, or remove it")
	} else {
		s.EnumJson = fitting(s, enum.list())
	}
	if usual := fields.get("default"); usual != nil {
		s.DefaultJson = strings.Join(fitting(s, []*value{usual}), "")
	}
	return &beaverv1.Property{Name: v.name, Schema: s, Required: fields.get("required").flag(false)}
}

// fitting returns the JSON of the values that fit the schema as they stand, and blames the others.
func fitting(s *beaverv1.Schema, values []*value) (fit []string) {
	if values == nil {
		return nil
	}
	validator, err := schema.Compile(s)
	if err != nil {
		values[0].errorf("%v", err)
		return nil
	}
	for _, v := range values {
		v.public()
		if err := validator.Holds("it", []byte(v.json())); err != nil {
			v.errorf("does not fit the parameter: %v", err)
		} else {
			fit = append(fit, v.json())
		}
	}
	return fit
}
