package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// parameter is one of an operation's, in any version of the format.
type parameter struct {
	openapi3.Parameter
	source *value
}

// parameters returns the path item's, each replaced by the operation's own. Callers share them.
func (o *Operation) parameters() (_ []*parameter, err error) {
	if o.decoded == nil {
		o.decoded, err = o.decodeParameters()
	}
	return o.decoded, err
}

func (o *Operation) decodeParameters() (all []*parameter, err error) {
	for _, entry := range slices.Concat(o.parent.get("parameters").list(), o.source.get("parameters").list()) {
		p := new(parameter)
		if p.source, err = o.document.follow(entry); err != nil {
			return nil, err
		}
		err := p.source.pick("name", "in", "required", "style", "explode", "allowReserved", "deprecated").decode(&p.Parameter)
		if err != nil || p.Name == "" && p.In != "body" {
			return nil, fmt.Errorf("the parameter `%.100s` is malformed", p.source.get("name").text())
		}
		p.Description = strings.TrimSpace(cmp.Or(entry.get("description"), p.source.get("description")).text())
		all = append(slices.DeleteFunc(all, p.replaces), p)
	}
	return all, nil
}

func (p *parameter) replaces(other *parameter) bool {
	return p.In == other.In && (p.Name == other.Name || p.In == "body" || p.In == "header" && strings.EqualFold(p.Name, other.Name))
}

// reservedHeaders are never a caller's to set. They carry credentials, describe the
// connection or the body, or would turn the request into another operation.
var reservedHeaders = []string{
	"Authorization", "Proxy-Authorization", "Cookie",
	"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "Expect", "Host", "Keep-Alive", "TE", "Trailer", "Transfer-Encoding", "Upgrade",
	"X-HTTP-Method", "X-HTTP-Method-Override", "X-Method-Override", "X-Original-URL", "X-Rewrite-URL",
}

func (b *builder) isSupplied(p *parameter) bool {
	names := map[string][]string{"header": slices.Concat(reservedHeaders, b.supplied.Headers), "query": b.supplied.Query, "cookie": b.supplied.Cookies}[p.In]
	// Servers in the tradition of CGI read X_Key as X-Key.
	plain := strings.NewReplacer("_", "-")
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(name, p.Name) || p.In == "header" && strings.EqualFold(plain.Replace(name), plain.Replace(p.Name))
	})
}

func (b *builder) addParameters(parameters []*parameter) error {
	for _, name := range b.placeholders() {
		p := pathParameter(parameters, name)
		if err := b.addParameter(p); err != nil {
			return fmt.Errorf("the parameter `%.100s` %w", name, err)
		}
	}
	for _, p := range parameters {
		if p.In == "path" || p.In == "body" || p.In == "formData" || b.isSupplied(p) {
			continue
		}
		if err := b.addParameter(p); err != nil {
			return fmt.Errorf("the parameter `%.100s` %w", p.Name, err)
		}
	}
	return nil
}

func (b *builder) addParameter(p *parameter) error {
	s, style, err := b.describe(p)
	if err != nil {
		return err
	}
	value := b.offer(p.In, p.Name, s, p.Required || p.In == "path")
	switch {
	case p.In == "path":
		return b.stylePath(p, s, style)
	case p.In == "query":
		b.request.Query = append(b.request.Query, &beaverv1.QueryParameter{Name: p.Name, Value: value, Style: style})
	case p.In != "header" && p.In != "cookie":
		return fmt.Errorf("is in `%.50s`, which is no place for one", p.In)
	case !httpguts.ValidHeaderFieldName(p.Name):
		return fmt.Errorf("cannot be the name of a %s", p.In)
	case p.In == "header":
		b.request.Headers = append(b.request.Headers, &beaverv1.Parameter{Name: p.Name, Value: value, Style: style})
	default:
		b.request.Cookies = append(b.request.Cookies, &beaverv1.Parameter{Name: p.Name, Value: value, Style: style})
	}
	return nil
}

// describe returns a parameter's schema, and how its value is written.
func (b *builder) describe(p *parameter) (s *beaverv1.Schema, style *beaverv1.Style, err error) {
	source, asJSON := p.source.get("schema"), false
	for mediaType, content := range p.source.get("content").all() {
		source, asJSON = content.get("schema"), isJSON(mediaType)
	}
	if source == nil && p.source.has("type") { // In Swagger a parameter is its own schema.
		source = p.source
	}
	s = b.open(b.convert(asInput, source))
	s.Nullable = false // Outside JSON there is no null to send.
	if s.GetType() == anyType && len(s.GetAnyOf())+len(s.GetOneOf())+len(s.GetEnumJson()) == 0 && !asJSON {
		s.Type, s.Undeclared = stringType, 0
	}
	if !strings.HasPrefix(s.GetDescription(), p.Description) {
		if s.Description = p.Description; p.Deprecated {
			s.Description = addSentence("Deprecated", p.Description)
		}
	}
	switch {
	case asJSON:
		return s, &beaverv1.Style{Layout: beaverv1.Layout_LAYOUT_JSON}, nil
	case p.source.has("content") && s.GetType() != stringType:
		return nil, nil, errors.New("has a media type other than JSON or text")
	case isScalar(s):
		return s, layOut(beaverv1.Layout_LAYOUT_UNSPECIFIED, "", p.AllowReserved), nil
	case b.Operation.document.swagger:
		style, err = collectionStyle(p.source)
	default:
		var method *openapi3.SerializationMethod
		if method, err = p.SerializationMethod(); err == nil {
			style, err = styleOf(method, p.AllowReserved)
		}
	}
	if style.GetLayout() == beaverv1.Layout_LAYOUT_JOINED && s.GetItems() != nil && slices.Contains([]beaverv1.Type{arrayType, objectType}, s.GetItems().GetType()) {
		return nil, nil, errors.New("joins items that have parts of their own, for which there is no standard text")
	}
	return s, style, err
}

func isScalar(s *beaverv1.Schema) bool {
	if forms := slices.Concat(s.GetAnyOf(), s.GetOneOf()); len(forms) > 0 {
		return !slices.ContainsFunc(forms, func(form *beaverv1.Schema) bool { return !isScalar(form) })
	}
	return s.GetType() != anyType && s.GetType() != arrayType && s.GetType() != objectType
}

// layOut returns nil for the default style.
func layOut(layout beaverv1.Layout, separator string, keepReserved bool) *beaverv1.Style {
	if layout == beaverv1.Layout_LAYOUT_UNSPECIFIED && !keepReserved {
		return nil
	}
	return &beaverv1.Style{Layout: layout, Separator: separator, KeepReserved: keepReserved}
}

func styleOf(method *openapi3.SerializationMethod, keepReserved bool) (*beaverv1.Style, error) {
	separator, known := map[string]string{"form": "", "simple": "", "label": "", "matrix": "", "spaceDelimited": " ", "pipeDelimited": "|"}[method.Style]
	switch {
	case method.Style == "deepObject":
		return layOut(beaverv1.Layout_LAYOUT_BRACKETS, "", keepReserved), nil
	case !known:
		return nil, fmt.Errorf("has the unknown style `%.50s`", method.Style)
	case method.Explode:
		return layOut(beaverv1.Layout_LAYOUT_UNSPECIFIED, "", keepReserved), nil
	}
	return layOut(beaverv1.Layout_LAYOUT_JOINED, separator, keepReserved), nil
}

// collectionStyle is styleOf for Swagger, where arrays are joined by default.
func collectionStyle(source *value) (*beaverv1.Style, error) {
	format := cmp.Or(source.get("collectionFormat").text(), "csv")
	separator, known := map[string]string{"csv": "", "ssv": " ", "tsv": "\t", "pipes": "|"}[format]
	switch {
	case format == "multi":
		return nil, nil
	case !known:
		return nil, fmt.Errorf("has the unknown collectionFormat `%.50s`", format)
	}
	return layOut(beaverv1.Layout_LAYOUT_JOINED, separator, false), nil
}
