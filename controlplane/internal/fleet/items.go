package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Change is what workers take in one step. It maps a key to its entry, or to nil
// for a removal.
type Change map[string]*Entry

// Entry is what the workers should hold under one key.
type Entry struct {
	Item *beaverv1.SyncItem
	// Canary, when set, goes to Percent of the workers instead.
	Canary  *beaverv1.SyncItem
	Percent uint32

	chosen map[*worker]bool
}

// The keys of items start with these.
const (
	ServerKey   = "server/"
	FallbackKey = "fallback/"
	TokenKey    = "token/"
	SecretKey   = "secret/"
	GatewayKey  = "gateway"
	ValuesKey   = "gateway-values"
	AddedKey    = "added/"
	HoldingKey  = "holding/"
	StandingKey = "standing/"
	SealKey     = "seal-key"
)

// ServerOf returns the name of the server that a key stands for, if it does.
func ServerOf(key string) (name string, isServer bool) { return strings.CutPrefix(key, ServerKey) }

// Put sets the entry under a key, and stamps its items with the key and their hashes.
func (c Change) Put(key string, entry *Entry) error {
	for _, item := range []*beaverv1.SyncItem{entry.Item, entry.Canary} {
		if item == nil {
			continue
		}
		item.Key = key
		encoded, err := ir.Encode(item)
		if err != nil {
			return err
		}
		sum := sha256.Sum256(encoded)
		item.Hash = hex.EncodeToString(sum[:16])
	}
	c[key] = entry
	return nil
}

func (e *Entry) itemFor(w *worker) *beaverv1.SyncItem {
	switch {
	case e == nil:
		return nil
	case e.chosen[w]:
		return e.Canary
	}
	return e.Item
}
