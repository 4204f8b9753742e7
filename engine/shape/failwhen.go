package shape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jmespath-community/go-jmespath/pkg/binding"
	"github.com/jmespath-community/go-jmespath/pkg/functions"
	"github.com/jmespath-community/go-jmespath/pkg/interpreter"
	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/jmespath-community/go-jmespath/pkg/util"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// MaxExplanation is how many bytes of an upstream's words an error repeats.
const MaxExplanation = 2048

var jmespathFunctions = interpreter.NewFunctionCaller(functions.GetDefaultFunctions()...)

// failWhen fails a call whose reply reports an error in spite of its status.
type failWhen struct {
	rule *beaverv1.FailWhen
	tree parsing.ASTNode
}

// CheckFailWhen reports what is wrong with a JMESPath expression, and returns the
// $variables that it needs from outside.
func CheckFailWhen(expression string) (variables []string, err error) {
	tree, err := parsing.NewParser().Parse(expression)
	if err != nil {
		return nil, err
	}
	var bound []string
	var visit func(parsing.ASTNode)
	visit = func(node parsing.ASTNode) {
		name, _ := node.Value.(string)
		switch node.NodeType {
		case parsing.ASTBinding:
			name, _ = node.Children[0].Value.(string)
			bound = append(bound, name)
		case parsing.ASTVariable:
			if !slices.Contains(bound, name) {
				variables = append(variables, name[1:])
			}
		case parsing.ASTFunctionExpression:
			if !slices.ContainsFunc(functions.GetDefaultFunctions(), func(f functions.FunctionEntry) bool { return f.Name == name }) {
				err = errors.Join(err, fmt.Errorf("there is no function %s()", name))
			}
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(tree)
	return variables, err
}

func compileFailWhen(rule *beaverv1.FailWhen) (*failWhen, error) {
	if rule == nil {
		return nil, nil
	}
	tree, err := parsing.NewParser().Parse(rule.GetExpression())
	if err != nil {
		return nil, fmt.Errorf("fail-when: %w", err)
	}
	return &failWhen{rule: rule, tree: tree}, nil
}

func (f *failWhen) check(c *call.Call, d *document) error {
	reply := d.json
	if d.blank {
		reply = []byte("null")
	}
	variables := slices.Clone(c.Arguments)
	for _, fixed := range f.rule.GetVariables() {
		variables = append(variables, call.Argument{Name: fixed.GetName(), JSON: c.Arguments.Evaluate(fixed.GetValue())})
	}
	trees := decodeTrees(reply, variables.AppendObject(nil))
	bindings := binding.NewBindings()
	for name, value := range trees[1].(map[string]any) {
		bindings = bindings.Register("$"+name, value)
	}

	verdict := "holds"
	switch value, err := interpreter.NewInterpreter(trees[0], jmespathFunctions, bindings).Execute(f.tree, trees[0]); {
	case err != nil:
		verdict = fmt.Sprintf("could not be evaluated (%s)", c.Secrets.MaskError(err.Error(), 200))
	case util.IsFalse(value):
		return nil
	}
	return call.Failf(call.UpstreamFailed, "the upstream accepted the request, but its answer counts as a failure because `%s` %s: %s",
		f.rule.GetExpression(), verdict, c.Secrets.MaskError(string(d.json), MaxExplanation))
}
