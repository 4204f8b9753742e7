package guardfile

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/mcp-beaver/mcp-beaver/engine/shape"
)

// graphQLDocument is what a grant's document says that a rule may bind.
type graphQLDocument struct {
	operation *ast.OperationDefinition
	// roots say what the operation does, whatever it then selects.
	roots         []string
	rootArguments []string
	renamed       []*ast.Field
	// arguments holds each value that is no list, under the name of its argument or input field.
	arguments []*ast.ChildValue
}

func readGraphQLDocument(parsed *ast.QueryDocument) *graphQLDocument {
	d := &graphQLDocument{operation: parsed.Operations[0]}
	fragments := map[string]ast.SelectionSet{}
	d.read(d.operation.SelectionSet)
	for _, variable := range d.operation.VariableDefinitions {
		if variable.DefaultValue != nil {
			d.readValue("", variable.DefaultValue) // Only its keys: a variable that is restricted itself is required.
		}
	}
	for _, fragment := range parsed.Fragments {
		fragments[fragment.Name] = append(fragments[fragment.Name], fragment.SelectionSet...)
		d.read(fragment.SelectionSet)
	}
	d.findRoots(d.operation.SelectionSet, fragments)
	slices.Sort(d.roots)
	d.roots = slices.Compact(d.roots)
	return d
}

// findRoots uses up each fragment that it follows, since one may spread itself.
func (d *graphQLDocument) findRoots(selections ast.SelectionSet, fragments map[string]ast.SelectionSet) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if s.Name != "__typename" {
				d.roots = append(d.roots, s.Name)
			}
			for _, argument := range s.Arguments {
				d.rootArguments = append(d.rootArguments, argument.Name)
			}
		case *ast.InlineFragment:
			d.findRoots(s.SelectionSet, fragments)
		case *ast.FragmentSpread:
			spread := fragments[s.Name]
			delete(fragments, s.Name)
			d.findRoots(spread, fragments)
		}
	}
}

func (d *graphQLDocument) read(selections ast.SelectionSet) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if !strings.EqualFold(s.Alias, s.Name) {
				d.renamed = append(d.renamed, s)
			}
			for _, argument := range s.Arguments {
				d.readValue(argument.Name, argument.Value)
			}
			d.read(s.SelectionSet)
		case *ast.InlineFragment:
			d.read(s.SelectionSet)
		}
	}
}

func (d *graphQLDocument) readValue(name string, value *ast.Value) {
	if value.Kind != ast.ListValue || len(value.Children) == 0 {
		d.arguments = append(d.arguments, &ast.ChildValue{Name: name, Value: value})
	}
	for _, child := range value.Children {
		if value.Kind == ast.ListValue {
			d.readValue(name, child.Value)
		} else {
			d.readValue(child.Name, child.Value)
		}
	}
}

func (g *grant) graphQLArguments() []*ast.ChildValue {
	if g.document == nil {
		return nil
	}
	return g.document.arguments
}

// checkWrittenArguments holds the values that a document fixes to the rule. It reports
// whether the document fixes one of that name.
func (c *compiler) checkWrittenArguments(n *node, g *grant, name string, globs []string) (found bool) {
	for _, argument := range g.graphQLArguments() {
		value := argument.Value
		if value.Kind == ast.Variable || !spelledAs(argument.Name, name) {
			continue
		}
		isScalar := value.Kind != ast.NullValue && value.Kind != ast.ListValue && value.Kind != ast.ObjectValue
		if found = true; c.serves(g) && (!isScalar || !allows(globs, value.Raw)) {
			g.refuseFixed(n, name, globs)
		}
	}
	return found
}

// checkRenamedFields keeps an alias from carrying a field past the pattern that names it.
func (c *compiler) checkRenamedFields() {
	for _, g := range c.grants {
		if g.document == nil {
			continue
		}
		for _, field := range g.document.renamed {
			if pattern := shape.EvadedByRenaming(g.tool.GetShaping().GetRedactions(), field.Name, field.Alias); pattern != "" {
				g.errorf("the document renames `%s` to `%s`, which the redaction `%s` would miss; remove the alias, or redact that name too", field.Name, field.Alias, pattern)
				break
			}
		}
	}
}
