package openapi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// nameIn returns a placeholder's parameter. A final + is a gateway's mark for one that spans segments.
func nameIn(written string) string { return strings.TrimSuffix(strings.Trim(written, "{}"), "+") }

// placeholders returns the names in the path, each once.
func (o *Operation) placeholders() (names []string) {
	for _, written := range placeholder.FindAllString(o.Path, -1) {
		if name := nameIn(written); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// pathParameter stands in for one that the document forgot to declare.
func pathParameter(parameters []*parameter, name string) *parameter {
	if at := slices.IndexFunc(parameters, func(p *parameter) bool { return p.In == "path" && p.Name == name }); at >= 0 {
		return parameters[at]
	}
	return &parameter{Parameter: openapi3.Parameter{Name: name, In: "path"}}
}

func spans(written string, parameters []*parameter) bool {
	return strings.HasSuffix(written, "+}") || pathParameter(parameters, nameIn(written)).source.get("x-multi-segment").isTrue()
}

// stylePath records a path parameter that is not plain text, under its upstream name for now.
func (b *builder) stylePath(p *parameter, s *beaverv1.Schema, style *beaverv1.Style) error {
	styled := &beaverv1.PathParameter{Name: p.Name, Style: style}
	switch p.Style {
	case "", "simple":
	case "label":
		styled.Prefix = beaverv1.PathParameter_PREFIX_DOT
	case "matrix":
		styled.Prefix, styled.Label = beaverv1.PathParameter_PREFIX_SEMICOLON, p.Name
	default:
		return fmt.Errorf("has the style `%.50s`, which a path cannot have", p.Style)
	}
	if styled.GetPrefix() != 0 || style.GetLayout() != 0 || !isScalar(s) {
		b.request.PathParameters = append(b.request.PathParameters, styled)
	}
	return nil
}

// addPath writes the template with the arguments' names.
func (b *builder) addPath(parameters []*parameter) error {
	arguments := map[string]*input{}
	for _, in := range b.inputs {
		if in.place == "path" {
			arguments[in.sentAs] = in
		}
	}
	for _, styled := range b.request.GetPathParameters() {
		styled.Name = arguments[styled.GetName()].GetName()
	}
	b.request.Path = placeholder.ReplaceAllStringFunc(b.Path, func(written string) string {
		if spans(written, parameters) {
			return "{" + arguments[nameIn(written)].GetName() + "...}"
		}
		return "{" + arguments[nameIn(written)].GetName() + "}"
	})
	if _, err := route.Parse(b.request.GetPath()); err != nil {
		return err
	}
	b.request.ExcludedPaths = b.rivals(func(written string) bool {
		in := arguments[nameIn(written)]
		return in != nil && in.GetSchema().GetType() == integerType
	})
	return nil
}
