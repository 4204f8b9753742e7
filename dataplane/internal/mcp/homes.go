package mcp

import (
	"sync"
	"time"
)

// Over Streamable HTTP, an older client subscribes in one request and listens in another.
// Its session id names a worker as its home, and the others pass both requests on to that.

const (
	maxHomes = 4096
	// homeLinger is how long subscriptions outlast their stream, so that it can be opened again.
	homeLinger = time.Minute
	// maxSessionID is well above the length of those that we issue.
	maxSessionID = 512
)

// homes holds the subscriptions of the sessions that are at home on this worker.
type homes struct {
	mu        sync.Mutex
	bySession map[scoped]*home
}

type home struct {
	interests
	users  int
	expiry *time.Timer
}

// enter returns nil for a client that has no session, or for one too many.
func (h *homes) enter(p *peer) (_ *interests, release func()) {
	key := p.scope(nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	own := h.bySession[key]
	if own == nil {
		if p.session == "" || len(p.session) > maxSessionID || len(h.bySession) >= maxHomes {
			return nil, func() {}
		}
		if h.bySession == nil {
			h.bySession = map[scoped]*home{}
		}
		own = new(home)
		h.bySession[key], own.expiry = own, time.AfterFunc(homeLinger, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			if own.users == 0 && h.bySession[key] == own {
				delete(h.bySession, key)
			}
		})
	}
	own.users++
	return &own.interests, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		own.users--
		own.expiry.Reset(homeLinger)
	}
}
