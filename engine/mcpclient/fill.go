package mcpclient

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Fill returns a template's text, with its secrets in it.
func Fill(ctx context.Context, providers secret.Providers, template *beaverv1.Template) (string, error) {
	value, err := fill(ctx, providers, template, new(secret.Set))
	return value.text, err
}

// Renamed returns the tool's definition under another name.
func Renamed(definition []byte, name string) []byte {
	return call.MembersOf(definition).With("name", rawjson.String(name)).AppendObject(nil)
}
