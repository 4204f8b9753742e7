package mcp

import (
	"sync"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// scoped is an id that means something only to one caller in one session, so that
// nobody can cancel, answer or post to what is another's.
type scoped struct{ server, caller, session, id string }

func (p *peer) scope(id []byte) scoped {
	return scoped{p.endpoint.Name, p.caller, p.session, rawjson.Text(id)}
}

// registry finds what is open on this worker from a later request.
type registry[T any] struct {
	mu      sync.Mutex
	entries map[scoped]*T
}

func (r *registry[T]) add(key scoped, value T) (remove func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[scoped]*T{}
	}
	r.entries[key] = &value
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.entries[key] == &value { // A client may have used the id again.
			delete(r.entries, key)
		}
	}
}

func (r *registry[T]) get(key scoped) (value T, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.entries[key]; entry != nil {
		return *entry, true
	}
	return value, false
}
