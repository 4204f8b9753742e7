package mcpclient

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// maxFollowed bounds the resources that one upstream is asked to announce. A modern one takes a stream for each.
const maxFollowed = 1024

// followed holds one subscription upstream for each resource, however many clients follow it.
type followed struct {
	mu    sync.Mutex
	byURI map[string]*subscription
}

type subscription struct {
	followers map[*func()]bool
	stop      context.CancelFunc
	// ended closes once the upstream has been told of the end.
	ended chan struct{}
}

// Follow calls updated whenever the resource may have changed, until it is stopped. That
// includes the start of a subscription, before which an update would have been missed.
// updated must not block.
func (u *Upstream) Follow(uri string, updated func()) (stop func()) {
	u.start.Do(func() { u.done.Go(u.supervise) })
	f := &u.followed
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.byURI[uri]
	switch {
	case s == nil && len(f.byURI) >= maxFollowed:
		u.options.Log.Warn("a resource's updates are not relayed, since too many are followed", "limit", maxFollowed)
		return func() {}
	case s == nil || len(s.followers) == 0:
		s = u.startSubscription(uri, s)
	default:
		updated()
	}
	s.followers[&updated] = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(s.followers, &updated); len(s.followers) == 0 {
			s.stop()
		}
	}
}

// startSubscription lets the previous one end first, or its farewell could undo the new one.
func (u *Upstream) startSubscription(uri string, previous *subscription) *subscription {
	ctx, stop := context.WithCancel(u.life)
	f, s := &u.followed, &subscription{map[*func()]bool{}, stop, make(chan struct{})}
	if f.byURI == nil {
		f.byURI = map[string]*subscription{}
	}
	f.byURI[uri] = s
	go func() {
		defer close(s.ended)
		if previous != nil {
			<-previous.ended
		}
		u.keepSubscribed(ctx, uri)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.byURI[uri] == s {
			delete(f.byURI, uri)
		}
	}()
	return s
}

// keepSubscribed subscribes again in each session, and after each failure.
func (u *Upstream) keepSubscribed(ctx context.Context, uri string) {
	for delay := briefPause; ctx.Err() == nil; {
		state := u.Peek()
		retry, replaced := (<-chan time.Time)(nil), state.Replaced
		if state.Session != nil && state.Session.AnnouncesUpdates() {
			started := time.Now()
			state.Session.subscribeTo(ctx, uri, u.hear, func() { u.followed.tell(func(other string) bool { return other == uri }) })
			if delay = min(2*delay, lastRetry); time.Since(started) >= steady {
				delay = briefPause
			}
			retry, replaced = time.After(delay), nil
		}
		select {
		case <-retry:
		case <-replaced:
		case <-ctx.Done():
		}
	}
}

func (f *followed) tell(concerns func(uri string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for uri, s := range f.byURI {
		if concerns(uri) {
			for updated := range s.followers {
				(*updated)()
			}
		}
	}
}

// announce takes an upstream's update, which may be of a part of what was subscribed to.
func (f *followed) announce(updated string) {
	f.tell(func(uri string) bool {
		return uri == updated || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/")
	})
}

// AnnouncesUpdates reports whether the upstream takes subscriptions to resources.
func (s *Session) AnnouncesUpdates() bool {
	return rawjson.Kind(rawjson.Member(rawjson.Member(s.capabilities, "resources"), "subscribe")) == 't'
}

// subscribeTo returns when ctx, the session or the subscription ends. Only a modern
// upstream over HTTP gives updates to hear. The others send them on the session's own stream.
func (s *Session) subscribeTo(ctx context.Context, uri string, hear func(*Message), open func()) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	if s.modern {
		_ = s.subscribe(ctx, `{"resourceSubscriptions":[`+string(rawjson.String(uri))+`]}`, open, hear) // It is tried again.
		return
	}
	params := call.Arguments{{Name: "uri", JSON: rawjson.String(uri)}}
	if _, err := s.Ask(ctx, "resources/subscribe", params); err == nil {
		open()
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		farewell, cancel := context.WithTimeout(s.life, farewellTimeout)
		defer cancel()
		_, _ = s.Ask(farewell, "resources/unsubscribe", params) // Updates that nobody follows are dropped.
	}
}
