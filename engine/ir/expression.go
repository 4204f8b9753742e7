package ir

import beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"

// Argument returns the expression for a call's argument, or for a key within one.
func Argument(keys ...string) *beaverv1.Expression {
	return &beaverv1.Expression{Kind: &beaverv1.Expression_Argument{Argument: &beaverv1.ArgumentPath{Keys: keys}}}
}

// Constant returns the expression for a JSON value.
func Constant(json string) *beaverv1.Expression {
	return &beaverv1.Expression{Kind: &beaverv1.Expression_ConstantJson{ConstantJson: json}}
}

// Object returns the expression for an object of those members that are not absent.
func Object(members []*beaverv1.Member, absentWhenEmpty bool) *beaverv1.Expression {
	return &beaverv1.Expression{Kind: &beaverv1.Expression_Object{Object: &beaverv1.ObjectExpression{Members: members, AbsentWhenEmpty: absentWhenEmpty}}}
}

// Concatenation returns the expression for a string made of the parts.
func Concatenation(parts []*beaverv1.Expression) *beaverv1.Expression {
	return &beaverv1.Expression{Kind: &beaverv1.Expression_Text{Text: &beaverv1.TextExpression{Parts: parts}}}
}
