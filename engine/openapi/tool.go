package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Supplied is what the policy sends by itself, and a caller therefore cannot.
type Supplied struct {
	Headers, Query, Cookies []string
	// Body, when set, is the whole request body.
	Body []*beaverv1.Member
}

// Tool is an operation as the IR has it.
type Tool struct {
	Description string
	Input       *beaverv1.Schema
	// Request names no upstream yet.
	Request *beaverv1.HttpRequest
	// SentAs holds the name that each argument has upstream.
	SentAs map[string]string
}

// builder holds one operation on its way to a tool.
type builder struct {
	*Operation
	*converter
	supplied Supplied
	request  *beaverv1.HttpRequest
	inputs   []*input
	// note tells the model what the arguments' schemas cannot.
	note string
}

// input is an argument that has no name yet.
type input struct {
	*beaverv1.Property
	// place is where it is sent: path, query, body, header or cookie.
	place, sentAs string
	// reference is how the request refers to it.
	reference *beaverv1.ArgumentPath
}

// Tool converts the operation, or says why it cannot be sent as the document says.
func (o *Operation) Tool(supplied Supplied) (*Tool, error) {
	if o.Method == http.MethodTrace {
		return nil, errors.New("TRACE would echo the credential")
	}
	b := &builder{Operation: o, converter: newConverter(o.document), supplied: supplied, request: &beaverv1.HttpRequest{Method: o.Method}}
	parameters, err := o.parameters()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(b.addParameters(parameters), b.addBody(parameters), b.err); err != nil {
		return nil, cmp.Or(b.err, err)
	}
	tool := &Tool{Input: &beaverv1.Schema{Type: objectType}, Request: b.request, SentAs: map[string]string{}}
	for _, in := range b.nameInputs() {
		tool.Input.Properties = append(tool.Input.Properties, in.Property)
		tool.SentAs[in.GetName()] = in.sentAs
	}
	if err := b.addPath(parameters); err != nil {
		return nil, err
	}
	b.addReplyTypes()
	tool.Description = addSentence(o.description(), b.note)
	for _, root := range []*beaverv1.Schema{tool.Input, b.request.GetBodyRule()} {
		if root == nil {
			continue
		}
		b.define(root)
		if _, err := schema.Compile(root); err != nil {
			return nil, err
		}
	}
	return tool, nil
}

// offer adds an argument, and returns the expression for its value.
func (b *builder) offer(place, sentAs string, s *beaverv1.Schema, required bool) *beaverv1.Expression {
	in := &input{&beaverv1.Property{Schema: s, Required: required}, place, sentAs, new(beaverv1.ArgumentPath)}
	b.inputs = append(b.inputs, in)
	return &beaverv1.Expression{Kind: &beaverv1.Expression_Argument{Argument: in.reference}}
}

const maxArgumentName = 64

var (
	// places are in the order of their claim to a name.
	places         = []string{"path", "query", "body", "header", "cookie"}
	unportableRuns = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
)

// nameInputs gives each input its upstream name where hosts accept that and no
// other has it, and otherwise one like it, such as body_name.
func (b *builder) nameInputs() []*input {
	slices.SortStableFunc(b.inputs, func(x, y *input) int { return slices.Index(places, x.place) - slices.Index(places, y.place) })
	taken := map[string]bool{"": true}
	claim := func(in *input, name string) {
		if in.GetName() == "" && !taken[name] && len(name) <= maxArgumentName {
			in.Name, in.reference.Keys, taken[name] = name, []string{name}, true
		}
	}
	for _, in := range b.inputs {
		if !unportableRuns.MatchString(in.sentAs) && !strings.HasSuffix(in.sentAs, "...") {
			claim(in, in.sentAs)
		}
	}
	for _, in := range b.inputs {
		portable := strings.Trim(unportableRuns.ReplaceAllString(in.sentAs, "_"), "_.")
		claim(in, portable)
		prefixed := fmt.Sprintf("%.*s", maxArgumentName-8, strings.TrimSuffix(in.place+"_"+portable, "_"))
		claim(in, prefixed)
		for n := 2; in.GetName() == ""; n++ {
			claim(in, fmt.Sprintf("%s_%d", prefixed, n))
		}
	}
	return b.inputs
}

// addReplyTypes asks for what the operation gives, where that is not plain JSON.
func (b *builder) addReplyTypes() {
	types := b.replyTypes()
	asJSON := slices.DeleteFunc(slices.Clone(types), func(t string) bool { return !isJSON(t) })
	if len(types) == 0 || slices.ContainsFunc(asJSON, func(t string) bool { return essence(t) == "application/json" }) {
		return
	}
	if b.request.RawResponse = len(asJSON) == 0; len(asJSON) > 0 {
		types = asJSON
	}
	if types = slices.DeleteFunc(types, func(t string) bool { return !isMediaType(t) || t == "*/*" }); len(types) > 0 {
		accept := quoted(strings.Join(types, ", ") + ", */*;q=0.5")
		b.request.Headers = append(b.request.Headers, &beaverv1.Parameter{
			Name: "Accept", Value: &beaverv1.Expression{Kind: &beaverv1.Expression_ConstantJson{ConstantJson: accept}},
		})
	}
}
