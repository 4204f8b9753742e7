package control

import (
	"context"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

const (
	maxCacheEntries = 256
	maxCacheBytes   = 64 << 20
)

// Cache keeps one tool's answers. Concurrent misses make one request.
type Cache struct {
	ttl time.Duration

	mu      sync.Mutex
	entries map[Digest]*cacheEntry
	// stored is oldest first, which with one ttl is also the order of expiry.
	stored []*cacheEntry
	bytes  int
}

type cacheEntry struct {
	key Digest
	// settled closes once the fields below it are final.
	settled chan struct{}
	result  *call.Result
	err     error
	expires time.Time
}

// NewCache returns an empty cache.
func NewCache(ttl time.Duration) *Cache {
	return &Cache{ttl: ttl, entries: map[Digest]*cacheEntry{}}
}

// Get returns the answer for key, from fetch unless it is held or on its way.
// The answer is shared, and must not be changed.
func (c *Cache) Get(ctx context.Context, key Digest, fetch func() (*call.Result, error)) (*call.Result, error) {
	for {
		entry, first := c.enter(key)
		if first {
			return c.fill(ctx, entry, fetch)
		}
		select {
		case <-entry.settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if entry.result != nil || entry.err != nil {
			return entry.result, entry.err
		}
		// The caller that was fetching gave up, which says nothing about this call.
	}
}

func (c *Cache) enter(key Digest) (entry *cacheEntry, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for now := time.Now(); len(c.stored) > 0 && !now.Before(c.stored[0].expires); {
		c.dropOldest()
	}
	if entry, ok := c.entries[key]; ok {
		return entry, false
	}
	entry = &cacheEntry{key: key, settled: make(chan struct{})}
	c.entries[key] = entry
	return entry, true
}

func (c *Cache) fill(ctx context.Context, entry *cacheEntry, fetch func() (*call.Result, error)) (*call.Result, error) {
	defer c.settle(entry)
	result, err := fetch()
	if err == nil {
		entry.result = result.Detach()
	} else if ctx.Err() == nil {
		entry.err = err
	}
	return entry.result, err
}

func (c *Cache) settle(entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(entry.settled)
	if entry.result == nil {
		delete(c.entries, entry.key)
		return
	}
	entry.expires = time.Now().Add(c.ttl)
	c.stored = append(c.stored, entry)
	c.bytes += entry.result.Size()
	for len(c.stored) > maxCacheEntries || c.bytes > maxCacheBytes {
		c.dropOldest()
	}
}

func (c *Cache) dropOldest() {
	oldest := c.stored[0]
	c.stored[0], c.stored = nil, c.stored[1:]
	c.bytes -= oldest.result.Size()
	delete(c.entries, oldest.key)
}
