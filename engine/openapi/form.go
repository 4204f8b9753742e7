package openapi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// fileSchema returns the argument that stands for a file of at most maxBytes.
func fileSchema(description string, maxBytes *uint32, named, typed bool) *beaverv1.Schema {
	content := &beaverv1.Schema{Type: stringType, Description: "Binary content, in base64.", Base64: true}
	if maxBytes != nil {
		content.MaxLength = new(uint32(min(base64.StdEncoding.EncodedLen(int(*maxBytes)), math.MaxUint32)))
	}
	s := &beaverv1.Schema{
		Type: objectType, Description: addSentence(description, "A file: give its content as `text` or as `base64`."),
		Properties: []*beaverv1.Property{
			{Name: "text", Schema: &beaverv1.Schema{Type: stringType, Description: "Text content.", MaxLength: maxBytes}},
			{Name: "base64", Schema: content},
		},
	}
	if named {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: "filename", Schema: &beaverv1.Schema{Type: stringType}})
	}
	if !typed {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: "content_type", Schema: &beaverv1.Schema{Type: stringType, Description: "The media type."}})
	}
	return s
}

func isFile(s *beaverv1.Schema) bool {
	return keyword(s, "format") == binaryFormat || slices.ContainsFunc(slices.Concat(s.GetAnyOf(), s.GetOneOf()), isFile)
}

func hasFile(s *beaverv1.Schema) bool {
	return slices.ContainsFunc(s.GetProperties(), func(p *beaverv1.Property) bool {
		return isFile(p.GetSchema()) || isFile(p.GetSchema().GetItems())
	})
}

// form lists every field of a form, and makes the schema's binary strings into files.
func (b *builder) form(c content, s *beaverv1.Schema) error {
	multipart := essence(c.mediaType) == multipartType
	if b.request.BodyFormat = beaverv1.BodyFormat_BODY_FORMAT_FORM; multipart {
		b.request.BodyFormat = beaverv1.BodyFormat_BODY_FORMAT_MULTIPART
	}
	s.Nullable = false
	objects := slices.Concat(s.GetAnyOf(), s.GetOneOf())
	if objects == nil {
		if objects = append(objects, s); s.GetType() == anyType {
			s.Type = objectType
		}
	}
	for _, object := range objects {
		if object.GetType() != objectType || object.GetRef() != "" {
			return errors.New("its form's schema is not a plain object")
		}
		for _, p := range object.GetProperties() {
			if multipart {
				b.readUntypedAsFile(c, p)
			}
			field, err := c.field(p, multipart)
			if err != nil {
				return fmt.Errorf("the form field `%.100s` %w", p.GetName(), err)
			}
			at := slices.IndexFunc(b.request.GetFormFields(), func(other *beaverv1.FormField) bool { return other.GetName() == p.GetName() })
			if at < 0 {
				b.request.FormFields = append(b.request.FormFields, field)
			} else if b.request.GetFormFields()[at].GetFile() != field.GetFile() {
				return fmt.Errorf("the form field `%.100s` is a file in only some of the form's alternatives", p.GetName())
			}
		}
	}
	return nil
}

// readUntypedAsFile follows OpenAPI 3.1, where a part with no type is raw bytes.
func (b *builder) readUntypedAsFile(c content, p *beaverv1.Property) {
	encoding := c.encoding.get(p.GetName())
	if mediaType := encoding.get("contentType").text(); b.Operation.document.root.get("openapi").text() < "3.1" ||
		isJSON(mediaType) || essence(mediaType) == "text/plain" || encoding.has("style", "explode", "allowReserved") {
		return
	}
	part := &p.Schema
	if p.GetSchema().GetType() == arrayType {
		part = &p.Schema.Items
	}
	if s := *part; s.GetType() == anyType && s.GetRef() == "" && len(s.GetAnyOf())+len(s.GetOneOf())+len(s.GetEnumJson()) == 0 && s.GetNot() == nil {
		*part = &beaverv1.Schema{Type: stringType, Description: s.GetDescription(), Keywords: []*beaverv1.Keyword{{Name: "format", Json: binaryFormat}}}
	}
}

func (c content) field(p *beaverv1.Property, multipart bool) (field *beaverv1.FormField, err error) {
	source := c.encoding.get(p.GetName())
	var encoding openapi3.Encoding
	if source.pick("contentType", "style", "explode", "allowReserved").decode(&encoding) != nil {
		return nil, errors.New("has a malformed encoding")
	}
	for name, header := range source.get("headers").all() {
		if multipart && header.get("required").isTrue() {
			return nil, fmt.Errorf("needs a header of its own, `%.100s`", name)
		}
	}
	field = &beaverv1.FormField{Name: p.GetName()}
	if multipart && isConcrete(encoding.ContentType) {
		field.ContentType = encoding.ContentType
	}
	s := p.GetSchema()
	s.Nullable = false
	at := slices.IndexFunc(c.fields, func(f *parameter) bool { return f.Name == p.GetName() })
	switch {
	case multipart && isFile(s):
		field.File, p.Schema = true, fileSchema(s.GetDescription(), s.MaxLength, true, field.GetContentType() != "")
	case multipart && isFile(s.GetItems()):
		field.File, s.Items = true, fileSchema(s.GetItems().GetDescription(), s.GetItems().MaxLength, true, field.GetContentType() != "")
	case at >= 0 && !isScalar(s):
		field.Style, err = collectionStyle(c.fields[at].source)
	case source.has("style", "explode", "allowReserved"):
		field.Style, err = styleOf(encoding.SerializationMethod(), encoding.AllowReserved)
		if field.GetStyle() == nil {
			field.Style = new(beaverv1.Style)
		}
	case isJSON(encoding.ContentType) && s.GetType() != stringType, !multipart && s.GetType() == objectType:
		field.Style = &beaverv1.Style{Layout: beaverv1.Layout_LAYOUT_JSON}
	case encoding.ContentType != "" && s.GetType() == objectType:
		return nil, fmt.Errorf("is an object written as `%.100s`", encoding.ContentType)
	}
	return field, err
}
