package guardfile

import (
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxGraphQLTokens also bounds how deeply the parser recurses.
const maxGraphQLTokens = 50_000

var graphQLScalars = map[string]string{"String": "string", "ID": "string", "Int": "integer", "Float": "number", "Boolean": "boolean"}

func (g *inlineGrant) graphql(n *node) {
	var document *node
	var operation *ast.OperationDefinition
	details := map[string]*node{}
	var variables []*beaverv1.Member
	n.read(
		needed(once("document", func(n *node) {
			if document, g.document = n, parseGraphQL(n); g.document != nil {
				operation = g.document.operation
			}
		})),
		then(func() {
			for _, detail := range n.named("variable") {
				if name := detail.name(); details[name] != nil {
					detail.errorf("the variable `%s` is described twice; keep one", name)
				} else {
					details[name] = detail
				}
			}
			if operation != nil {
				variables = g.graphQLVariables(document, operation, details)
			}
		}),
		many("variable", func(n *node) { n.failed = n.failed || operation == nil }),
	)
	if g.request.GetMethod() != http.MethodPost {
		n.errorf("GraphQL is sent by POST, and this grant would use %s; add `method \"POST\"`", g.request.GetMethod())
	}
	if operation == nil {
		return
	}
	text := document.Args[0].Text
	body := []*beaverv1.Member{{Name: "query", Value: ir.Constant(string(rawjson.String(text)))}}
	if operation.Name != "" {
		body = append(body, &beaverv1.Member{Name: "operationName", Value: ir.Constant(string(rawjson.String(operation.Name)))})
	}
	if variables != nil {
		body = append(body, &beaverv1.Member{Name: "variables", Value: ir.Object(variables, false)})
	}
	g.request.Body, g.reads = ir.Object(body, false), operation.Operation == ast.Query
	g.operation += " " + string(operation.Operation) + " " + strings.Join(g.document.roots, " ")
	for _, root := range g.document.roots {
		g.effects = append(g.effects, effect{string(operation.Operation), root})
	}
	for _, argument := range g.document.arguments {
		if argument.Value.Kind == ast.Variable && g.inputs[argument.Value.Raw] != nil {
			g.alias(argument.Name, argument.Value.Raw)
		}
	}
}

func parseGraphQL(n *node) *graphQLDocument {
	text := n.word(`"query { ... }"`)
	if n.failed {
		return nil
	}
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Name: "document", Input: text}, maxGraphQLTokens)
	switch {
	case err != nil:
		n.errorf("this is not valid GraphQL (%v); check it against the API's explorer", err)
	case len(parsed.Operations) != 1:
		n.errorf("this document holds %d operations; give each grant exactly one", len(parsed.Operations))
	default:
		return readGraphQLDocument(parsed)
	}
	return nil
}

// graphQLVariables makes an input of each variable in the signature.
func (g *inlineGrant) graphQLVariables(document *node, operation *ast.OperationDefinition, details map[string]*node) (members []*beaverv1.Member) {
	var declared []string
	for _, variable := range operation.VariableDefinitions {
		name, at := variable.Variable, document
		if details[name] != nil {
			at = details[name]
		}
		s := variableSchema(at, variable, details[name] != nil)
		g.declare(g.grant, at, &beaverv1.Property{Name: name, Schema: s, Required: variable.Type.NonNull && variable.DefaultValue == nil})
		declared, members = append(declared, name), append(members, &beaverv1.Member{Name: name, Value: ir.Argument(name)})
		delete(details, name)
	}
	for name, detail := range details {
		if !detail.failed {
			detail.unknown(detail.Args[0].Pos, "variable", name, declared)
		}
	}
	return members
}

// variableSchema takes what the signature leaves open from n, if n is a `variable`.
func variableSchema(n *node, variable *ast.VariableDefinition, detailed bool) *beaverv1.Schema {
	named, stated := variable.Type.Name(), ""
	if detailed {
		stated = n.optionOf("type", allTypes...)
	}
	kind, builtIn := graphQLScalars[named]
	switch {
	case builtIn && stated != "":
		n.errorf("the signature already gives `$%s` the type %s; remove `type`", variable.Variable, named)
	case stated != "":
		kind = stated
	case !builtIn && variable.Type.Elem != nil:
		kind = "string"
	case !builtIn && !n.failed:
		n.errorf("the JSON type of %s is not known; state it, as in `variable \"%s\" type=\"string\"`", named, variable.Variable)
	}
	s := anyOf(kind)
	if detailed {
		bound(n, s)
	}
	for list := variable.Type; list.Elem != nil; list = list.Elem {
		s = &beaverv1.Schema{Type: beaverv1.Type_TYPE_ARRAY, Items: s}
	}
	if !builtIn {
		s.Description = named
	}
	if detailed {
		bound(n, s)
		annotate(n, s)
	}
	return s
}
