package mcp

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
)

// One client's subscriptions to resources are bounded in number, and each URI in length.
const (
	maxInterests   = 64
	maxInterestURI = 2048
)

// interests are the resources that a client has subscribed to. A nil one has none.
type interests struct {
	mu   sync.Mutex
	uris []string
	// changed closes when uris is replaced.
	changed chan struct{}
}

func (i *interests) current() (uris []string, changed <-chan struct{}) {
	if i == nil {
		return nil, nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.changed == nil {
		i.changed = make(chan struct{})
	}
	return i.uris, i.changed
}

// set reports false if the URI is wanted, and past a limit.
func (i *interests) set(uri string, wanted bool) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	uris := slices.DeleteFunc(slices.Clone(i.uris), func(other string) bool { return other == uri })
	if wanted {
		if uris = append(uris, uri); len(uris) > maxInterests || len(uri) > maxInterestURI {
			return false
		}
	}
	if i.changed != nil {
		close(i.changed)
	}
	i.uris, i.changed = uris, nil
	return true
}

// sourceOf returns nil unless the policy lets the resource be read from an upstream.
func (e *Endpoint) sourceOf(uri string) *proxy.Allowlist {
	if at := slices.IndexFunc(e.Proxies, func(a *proxy.Allowlist) bool { return a.Readable(uri) }); at >= 0 {
		return e.Proxies[at]
	}
	return nil
}

// subscribe answers an older client's resources/subscribe or resources/unsubscribe.
func (h *Handler) subscribe(ctx context.Context, p *peer, uri string, wanted bool) response {
	source, own := p.endpoint.sourceOf(uri), p.interests
	if own == nil {
		var release func()
		own, release = h.homes.enter(p)
		defer release()
	}
	switch {
	case wanted && source == nil:
		return noResource(p, uri)
	case wanted && !source.MayAnnounce(ctx):
		return failure(codeMethodNotFound, "the upstream does not announce updates to its resources")
	case own == nil:
		return failure(codeInvalidParams, "a subscription needs the Mcp-Session-Id that `initialize` gave, and room for one more session")
	case !own.set(uri, wanted):
		return failure(codeInvalidParams, "a client may subscribe to %d resources, with URIs of up to %d bytes", maxInterests, maxInterestURI)
	}
	return response{}
}

// granted returns the part of a modern client's subscriptions that can be served.
func (e *Endpoint) granted(ctx context.Context, uris []string) *interests {
	own, announces := new(interests), map[*proxy.Allowlist]bool{}
	for _, uri := range uris[:min(len(uris), maxInterests)] {
		source := e.sourceOf(uri)
		if _, asked := announces[source]; !asked {
			announces[source] = source != nil && source.MayAnnounce(ctx)
		}
		own.set(uri, announces[source])
	}
	return own
}

// updates gathers those for one stream. While it is busy, a resource's merge into one.
type updates struct {
	following map[string]func()

	mu      sync.Mutex
	pending map[string]bool
	wake    chan struct{}
}

// move follows the URIs on another revision. The new subscriptions start before the old
// ones stop, so an upstream that both use is not asked again.
func (u *updates) move(e *Endpoint, uris []string) {
	old := maps.Clone(u.following)
	clear(u.following)
	u.follow(e, uris)
	for _, stop := range old {
		stop()
	}
}

// follow makes the URIs all that is followed, as far as the endpoint's policy allows.
func (u *updates) follow(e *Endpoint, uris []string) {
	for uri, stop := range u.following {
		if !slices.Contains(uris, uri) {
			stop()
			delete(u.following, uri)
		}
	}
	for _, uri := range uris {
		if source := e.sourceOf(uri); source != nil && u.following[uri] == nil {
			if u.following == nil {
				u.following, u.pending, u.wake = map[string]func(){}, map[string]bool{}, make(chan struct{}, 1)
			}
			u.following[uri] = source.Follow(uri, func() { u.add(uri) })
		}
	}
}

func (u *updates) add(uri string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.pending[uri] = true
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

// take returns the resources that have been updated, and are still followed.
func (u *updates) take() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	defer clear(u.pending)
	return slices.DeleteFunc(slices.Collect(maps.Keys(u.pending)), func(uri string) bool { return u.following[uri] == nil })
}
