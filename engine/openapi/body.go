package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// wholeBody names the argument for a body that is not spread into fields.
const wholeBody = "body"

func (b *builder) addBody(parameters []*parameter) error {
	body, err := b.requestBody(parameters)
	if err != nil {
		return err
	}
	if b.supplied.Body != nil {
		return b.fixBody(body)
	}
	if len(body.contents) == 0 {
		return nil
	}
	chosen := body.contents[0]
	s := b.open(b.convert(asInput, chosen.schema))
	if at := slices.IndexFunc(body.contents, func(c content) bool { return essence(c.mediaType) == multipartType }); at > 0 && hasFile(s) {
		chosen = body.contents[at] // JSON cannot carry the file.
		s = b.open(b.convert(asInput, chosen.schema))
	}
	if proto.Equal(s, nothing) {
		return errors.New("no body fits its schema")
	}
	if s, err = b.encode(chosen, s); err != nil {
		return err
	}
	format := b.request.GetBodyFormat()
	if format != beaverv1.BodyFormat_BODY_FORMAT_FILE && isRecord(s) {
		b.spread(s, body)
		return nil
	}
	s.Description = cmp.Or(s.GetDescription(), strings.TrimSpace(body.description))
	b.request.Body = b.offer("body", wholeBody, s, body.required.isTrue())
	return nil
}

// encode sets the request's format, and returns the schema of what a caller gives for it.
func (b *builder) encode(c content, s *beaverv1.Schema) (*beaverv1.Schema, error) {
	base := essence(c.mediaType)
	if isConcrete(c.mediaType) && !slices.Contains([]string{jsonType, formType, multipartType}, c.mediaType) {
		b.request.ContentType = c.mediaType
	}
	untyped := s.GetType() == anyType && len(s.GetAnyOf())+len(s.GetOneOf()) == 0
	switch {
	case isJSON(base) || base == "*/*" && !isFile(s):
		return s, nil
	case base == formType || base == multipartType:
		return s, b.form(c, s)
	case strings.HasPrefix(base, "multipart/"), !isScalar(s) && !untyped:
		return nil, fmt.Errorf("its body is `%.100s` with a structure, and only JSON and forms can be written from one", c.mediaType)
	case isFile(s) || untyped && !strings.HasPrefix(base, "text/"):
		b.request.BodyFormat = beaverv1.BodyFormat_BODY_FORMAT_FILE
		return fileSchema(s.GetDescription(), s.MaxLength, false, isConcrete(c.mediaType)), nil
	case untyped:
		s = &beaverv1.Schema{Type: stringType, Description: s.GetDescription()}
	}
	b.request.BodyFormat, s.Nullable = beaverv1.BodyFormat_BODY_FORMAT_TEXT, false
	return s, nil
}

// isRecord reports whether an object's own properties are what a call has to give.
func isRecord(s *beaverv1.Schema) bool {
	isMap := s.GetEntries() != nil || len(s.GetPatternEntries()) > 0
	isOpen := s.GetUndeclared() == beaverv1.Undeclared_UNDECLARED_KEEP
	describes := slices.ContainsFunc(s.GetProperties(), func(p *beaverv1.Property) bool { return !proto.Equal(p.GetSchema(), anything) })
	return s.GetType() == objectType && !isMap && (describes || !isOpen)
}

// spread makes each property an argument. The rules that tie them together are
// checked on the body once it is put together.
func (b *builder) spread(s *beaverv1.Schema, body requestBody) {
	// Most documents leave `required` out by oversight, so only `false` makes a body optional.
	optional := body.required.isFalse()
	object := &beaverv1.ObjectExpression{AbsentWhenEmpty: !body.required.isTrue()}
	var needed []string
	for _, p := range s.GetProperties() {
		if p.GetRequired() && optional {
			needed = append(needed, p.GetName())
		}
		value := b.offer("body", p.GetName(), p.GetSchema(), p.GetRequired() && !optional)
		object.Members = append(object.Members, &beaverv1.Member{Name: p.GetName(), Value: value})
	}
	b.request.Body = &beaverv1.Expression{Kind: &beaverv1.Expression_Object{Object: object}}

	rule := having(needed...)
	rule.AllOf, rule.MinProperties, rule.MaxProperties, rule.EnumJson = s.GetAllOf(), s.MinProperties, s.MaxProperties, s.GetEnumJson()
	if !proto.Equal(rule, having()) {
		b.request.BodyRule = rule
	}
	for _, choice := range s.GetAllOf() {
		b.note = addSentence(b.note, inWords(choice))
	}
	if needed != nil {
		b.note = addSentence(b.note, "With any other field of the body, give `"+strings.Join(needed, "` and `")+"`.")
	}
}

// fixBody sends the policy's own body. The document's schema is not read, so that
// a flaw in it does not matter.
func (b *builder) fixBody(body requestBody) error {
	b.request.Body = &beaverv1.Expression{Kind: &beaverv1.Expression_Object{Object: &beaverv1.ObjectExpression{Members: b.supplied.Body}}}
	if len(body.contents) == 0 {
		return nil
	}
	s := &beaverv1.Schema{Type: objectType}
	for _, member := range b.supplied.Body {
		s.Properties = append(s.Properties, &beaverv1.Property{Name: member.GetName(), Schema: new(beaverv1.Schema)})
	}
	_, err := b.encode(body.contents[0], s)
	return err
}
