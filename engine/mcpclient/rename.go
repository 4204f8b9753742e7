package mcpclient

import (
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Renamed returns the tool's definition under another name.
func Renamed(definition []byte, name string) []byte {
	return call.MembersOf(definition).With("name", rawjson.String(name)).AppendObject(nil)
}
