package ir

import beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"

// Value returns a value with one source. Any provider but env, file, vault,
// account and oauth2 makes it a literal.
func Value(provider, address string) *beaverv1.Value {
	source := &beaverv1.Source{From: &beaverv1.Source_Literal{Literal: address}}
	switch provider {
	case "env":
		source.From = &beaverv1.Source_Env{Env: address}
	case "file":
		source.From = &beaverv1.Source_File{File: address}
	case "vault":
		source.From = &beaverv1.Source_Vault{Vault: address}
	case "account":
		source.From = &beaverv1.Source_Account{Account: address}
	case "oauth2":
		source.From = &beaverv1.Source_Oauth2{Oauth2: address}
	}
	return &beaverv1.Value{Sources: []*beaverv1.Source{source}}
}

// Text returns a template that holds no secret.
func Text(text string) *beaverv1.Template { return Template(TextPart(text)) }

// Template returns the template of the parts.
func Template(parts ...*beaverv1.TemplatePart) *beaverv1.Template {
	return &beaverv1.Template{Parts: parts}
}

// TextPart returns a part that is no secret.
func TextPart(text string) *beaverv1.TemplatePart {
	return &beaverv1.TemplatePart{Kind: &beaverv1.TemplatePart_Text{Text: text}}
}

// ValuePart returns a part that is found when it is needed.
func ValuePart(value *beaverv1.Value) *beaverv1.TemplatePart {
	return &beaverv1.TemplatePart{Kind: &beaverv1.TemplatePart_Value{Value: value}}
}
