package control

import (
	"crypto/sha256"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// Digest is the same for two calls of one tool that would send the same request,
// whatever the order of their keys or the escapes in their strings.
type Digest [sha256.Size]byte

// DigestOf covers a call's arguments, pinned ones included, and its forwarded headers.
func DigestOf(c *call.Call) (digest Digest) {
	canonical := jsontext.Value(c.Arguments.AppendObject(make([]byte, 0, 256)))
	_ = canonical.Format(jsontext.ReorderRawObjects(true)) // It has been validated.
	if c.Forwarded == nil {
		return sha256.Sum256(canonical)
	}
	hash := sha256.New()
	hash.Write(canonical)
	_ = c.Forwarded.Write(hash) // In sorted order. A hash takes every write.
	hash.Sum(digest[:0])
	return digest
}
