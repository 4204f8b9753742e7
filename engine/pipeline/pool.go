package pipeline

import (
	"io"
	"sync"

	"google.golang.org/protobuf/proto"
)

// pool shares state between the revisions of a server, for as long as one of them
// uses it. So a push does not refill a rate limit or reconnect to a database.
type pool struct {
	mu      sync.Mutex
	entries map[poolKey]*poolEntry
	closing sync.WaitGroup
}

// poolKey names state by its owner and its whole definition.
type poolKey struct{ server, kind, definition string }

type poolEntry struct {
	value any
	users int
}

// share returns the server's state for a definition, making it if there is none.
// It is given up when the server is.
func share[T any](s *Server, definition proto.Message, create func() T) T {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(definition) // Load has encoded the whole policy.
	key := poolKey{s.Name, string(proto.MessageName(definition)), string(encoded)}

	p := &s.runtime.shared
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := p.entries[key]
	if entry == nil {
		if p.entries == nil {
			p.entries = map[poolKey]*poolEntry{}
		}
		entry = &poolEntry{value: create()}
		p.entries[key] = entry
	}
	entry.users++
	s.leases = append(s.leases, key)
	return entry.value.(T)
}

func (p *pool) release(keys []poolKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range keys {
		if entry := p.entries[key]; entry != nil {
			if entry.users--; entry.users == 0 {
				p.discard(key)
			}
		}
	}
}

// discard does not wait, since closing may take a while and a call may be waiting on it.
func (p *pool) discard(key poolKey) {
	if closer, ok := p.entries[key].value.(io.Closer); ok {
		p.closing.Go(func() { _ = closer.Close() }) // Nothing uses it any more.
	}
	delete(p.entries, key)
}

func (p *pool) close() {
	p.mu.Lock()
	for key := range p.entries {
		p.discard(key)
	}
	p.mu.Unlock()
	p.closing.Wait()
}
