package manifest

import (
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var types = map[string]beaverv1.Type{
	"string": beaverv1.Type_TYPE_STRING, "number": beaverv1.Type_TYPE_NUMBER, "boolean": beaverv1.Type_TYPE_BOOLEAN,
	"integer": beaverv1.Type_TYPE_INTEGER, "array": beaverv1.Type_TYPE_ARRAY, "object": beaverv1.Type_TYPE_OBJECT,
}

func readParameter(v *yamltree.Value) *beaverv1.Property {
	fields := v.AsBlock("type", "required", "description", "enum", "default")
	if strings.HasPrefix(v.Name, secretArgument) || strings.HasPrefix(v.Name, builtInArgument) {
		v.Errorf("a parameter's name cannot start with `%s` or `%s`; rename it", secretArgument, builtInArgument)
	}
	s := &beaverv1.Schema{
		Type:        types[fields.Need("type").AsOneOf("string", "number", "boolean", "integer", "array", "object")],
		Description: prose(fields.Get("description")),
	}
	if s.GetType() == beaverv1.Type_TYPE_OBJECT {
		s.Undeclared = beaverv1.Undeclared_UNDECLARED_KEEP
	}
	if enum := fields.Get("enum"); enum.Is(yamltree.List) && len(enum.Items) == 0 {
		enum.Errorf("allows no value at all; list some, or remove it")
	} else {
		s.EnumJson = fitting(s, enum.AsList())
	}
	if usual := fields.Get("default"); usual != nil {
		s.DefaultJson = strings.Join(fitting(s, []*yamltree.Value{usual}), "")
	}
	return &beaverv1.Property{Name: v.Name, Schema: s, Required: fields.Get("required").AsFlag(false)}
}

// fitting returns the JSON of the values that fit the schema as they stand, and blames the others.
func fitting(s *beaverv1.Schema, values []*yamltree.Value) (fit []string) {
	if values == nil {
		return nil
	}
	validator, err := schema.Compile(s)
	if err != nil {
		values[0].Errorf("%v", err)
		return nil
	}
	for _, v := range values {
		public(v)
		if err := validator.Holds("it", []byte(v.JSON())); err != nil {
			v.Errorf("does not fit the parameter: %v", err)
		} else {
			fit = append(fit, v.JSON())
		}
	}
	return fit
}
