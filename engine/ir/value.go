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
