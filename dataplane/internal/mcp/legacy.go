package mcp

import (
	"crypto/rand"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// A modern upstream may say things that the older revisions have no room for, and
// that make their clients reject the whole message. These functions put them in older words.

// LegacyDefinition leaves out a tool's output schema, unless that is of an object.
func LegacyDefinition(definition []byte) []byte {
	output := rawjson.Member(definition, "outputSchema")
	if output == nil || rawjson.Text(rawjson.Member(output, "type")) == "object" {
		return definition
	}
	return without(call.MembersOf(definition), "outputSchema").AppendObject(nil)
}

// legacyResult makes an object of structured content that is not one.
func legacyResult(result call.Arguments) call.Arguments {
	const name = "structuredContent"
	value := result.Get(name)
	switch rawjson.Kind(value) {
	case 0, '{':
		return result
	case 'n':
		return without(result, name)
	}
	return result.With(name, call.Arguments{{Name: "result", JSON: value}}.AppendObject(nil))
}

// legacyRequest gives a request to open a URL the id that revision 2025-11-25 requires.
func legacyRequest(method string, params []byte) []byte {
	if method != call.MethodElicit || rawjson.Text(rawjson.Member(params, "mode")) != "url" || rawjson.Member(params, "elicitationId") != nil {
		return params
	}
	return call.MembersOf(params).With("elicitationId", rawjson.String(rand.Text())).AppendObject(nil)
}

func without(members call.Arguments, name string) call.Arguments {
	return slices.DeleteFunc(members, func(member call.Argument) bool { return member.Name == name })
}
