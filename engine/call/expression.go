package call

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Evaluate returns the expression's JSON, or nil when it is absent.
func (a Arguments) Evaluate(expression *beaverv1.Expression) []byte {
	switch kind := expression.GetKind().(type) {
	case *beaverv1.Expression_Argument:
		return a.At(kind.Argument.GetKeys())
	case *beaverv1.Expression_ConstantJson:
		return []byte(kind.ConstantJson)
	case *beaverv1.Expression_Object:
		return a.object(kind.Object)
	case *beaverv1.Expression_Array:
		array := []byte("[")
		for _, element := range kind.Array.GetElements() {
			if value := a.Evaluate(element); value != nil {
				array = append(rawjson.AppendComma(array), value...)
			}
		}
		return append(array, ']')
	case *beaverv1.Expression_Text:
		var text strings.Builder
		for _, part := range kind.Text.GetParts() {
			text.WriteString(rawjson.Text(a.Evaluate(part)))
		}
		return rawjson.String(text.String())
	}
	return nil
}

// fewArguments is how many are quicker to search than to index.
const fewArguments = 32

// Evaluator returns Evaluate for a run of expressions, which then costs no more
// than their number however many arguments there are.
func (a Arguments) Evaluator() func(*beaverv1.Expression) []byte {
	if len(a) <= fewArguments {
		return a.Evaluate
	}
	positions := make(map[string]int, len(a))
	for i, argument := range slices.Backward(a) {
		positions[argument.Name] = i
	}
	return func(expression *beaverv1.Expression) []byte {
		keys := expression.GetArgument().GetKeys()
		if len(keys) == 0 {
			return a.Evaluate(expression)
		}
		if i, given := positions[keys[0]]; given {
			return a[i:].At(keys)
		}
		return nil
	}
}

func (a Arguments) object(expression *beaverv1.ObjectExpression) []byte {
	object := append(make([]byte, 0, 128), '{')
	evaluate := a.Evaluator()
	for _, member := range expression.GetMembers() {
		if value := evaluate(member.GetValue()); value != nil {
			object = append(rawjson.AppendName(object, member.GetName()), value...)
		}
	}
	if len(object) == 1 && expression.GetAbsentWhenEmpty() {
		return nil
	}
	return append(object, '}')
}
