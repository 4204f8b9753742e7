package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The arguments that hold secrets and built-ins have names that no parameter may have.
const (
	secretArgument  = "SECRETS."
	builtInArgument = "BUILTIN."
)

var builtIns = map[string]beaverv1.GeneratedArgument_Kind{
	"__NOW_ISO__":    beaverv1.GeneratedArgument_KIND_TIME,
	"__NOW_EPOCH__":  beaverv1.GeneratedArgument_KIND_UNIX_SECONDS,
	"__REQUEST_ID__": beaverv1.GeneratedArgument_KIND_UUID,
}

var (
	placeholder = regexp.MustCompile(`\{\{(\w+)\}\}`)
	reference   = regexp.MustCompile(secretReference.String() + "|" + placeholder.String())
)

// piece is part of a template: text, a secret's name, or a placeholder's.
type piece struct{ literal, secret, name string }

// split cuts text at each match of an expression whose first group is a secret's
// name, and whose second, if any, is a placeholder's.
func split(written string, at *regexp.Regexp) (pieces []piece) {
	from := 0
	for _, match := range at.FindAllStringSubmatchIndex(written, -1) {
		if match[0] > from {
			pieces = append(pieces, piece{literal: written[from:match[0]]})
		}
		if from = match[1]; match[2] >= 0 {
			pieces = append(pieces, piece{secret: written[match[2]:match[3]]})
		} else {
			pieces = append(pieces, piece{name: written[match[4]:match[5]]})
		}
	}
	if from < len(written) {
		pieces = append(pieces, piece{literal: written[from:]})
	}
	return pieces
}

// scope is what the templates of one tool or resource may refer to.
type scope struct {
	*compiler
	tool       *beaverv1.Tool
	parameters map[string]*beaverv1.Property
}

func (c *compiler) newScope(name string) *scope {
	return &scope{compiler: c, parameters: map[string]*beaverv1.Property{}, tool: &beaverv1.Tool{
		Name: name, Input: &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT}, Controls: new(beaverv1.Controls),
	}}
}

func (s *scope) declare(parameter *beaverv1.Property) {
	s.parameters[parameter.GetName()], s.tool.Input.Properties = parameter, append(s.tool.Input.Properties, parameter)
}

// argument returns the name of the argument that fills a piece of v, and sees that the call has it.
func (s *scope) argument(v *yamltree.Value, p piece) string {
	controls := s.tool.GetControls()
	switch kind, builtIn := builtIns[p.name]; {
	case p.secret != "":
		name := secretArgument + p.secret
		if !slices.ContainsFunc(controls.GetPins(), func(pin *beaverv1.Pin) bool { return pin.GetArgument() == name }) {
			controls.Pins = append(controls.Pins, &beaverv1.Pin{Argument: name, Value: secretValue(p.secret)})
		}
		return name
	case builtIn:
		name := builtInArgument + strings.Trim(p.name, "_")
		if !slices.ContainsFunc(controls.GetGeneratedArguments(), func(g *beaverv1.GeneratedArgument) bool { return g.GetKind() == kind }) {
			controls.GeneratedArguments = append(controls.GeneratedArguments, &beaverv1.GeneratedArgument{Argument: name, Kind: kind})
		}
		return name
	case s.parameters[p.name] == nil:
		s.refuse(v, "`{{%.100s}}` is neither declared nor built in; %s", p.name, diagnostic.SuggestKey(&s.references, p.name, s.parameters))
	}
	return p.name
}

// expression keeps the type of a placeholder that stands alone, and is then absent when that is.
func (s *scope) expression(v *yamltree.Value, pieces []piece) *beaverv1.Expression {
	parts := make([]*beaverv1.Expression, len(pieces))
	for i, p := range pieces {
		if parts[i] = ir.Constant(string(rawjson.String(p.literal))); p.secret != "" || p.name != "" {
			parts[i] = ir.Argument(s.argument(v, p))
		}
	}
	switch len(parts) {
	case 0:
		return ir.Constant(`""`)
	case 1:
		return parts[0]
	}
	return ir.Concatenation(parts)
}

func (s *scope) body(v *yamltree.Value) *beaverv1.Expression {
	switch v.Kind {
	case yamltree.String:
		return s.expression(v, split(v.Text, reference))
	case yamltree.List:
		array := new(beaverv1.ArrayExpression)
		for _, item := range v.Items {
			array.Elements = append(array.Elements, s.body(item))
		}
		return &beaverv1.Expression{Kind: &beaverv1.Expression_Array{Array: array}}
	case yamltree.Mapping:
		var members []*beaverv1.Member
		for _, item := range v.Items {
			members = append(members, &beaverv1.Member{Name: item.Name, Value: s.body(item)})
		}
		return ir.Object(members, false)
	}
	return ir.Constant(v.JSON())
}
