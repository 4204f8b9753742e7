package control

import (
	"crypto/sha256"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Digest is the same for two calls of one tool that would send the same request,
// whatever the order of their keys or the escapes in their strings.
type Digest [sha256.Size]byte

// DigestOf covers a call's arguments, pinned ones included, its forwarded headers
// and its accounts.
func DigestOf(c *call.Call) (digest Digest) {
	canonical := rawjson.Canonical(c.Arguments.AppendObject(make([]byte, 0, 256)))
	canonical = append(canonical, c.Accounts...)
	if c.Forwarded == nil {
		return sha256.Sum256(canonical)
	}
	hash := sha256.New()
	hash.Write(canonical)
	_ = c.Forwarded.Write(hash) // In sorted order. A hash takes every write.
	hash.Sum(digest[:0])
	return digest
}
