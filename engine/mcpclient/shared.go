package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

const (
	// backlog is how many messages may wait for a request's reader. Past it,
	// notifications are dropped: one slow caller must not hold up the others.
	backlog = 64
	// afterlife is how long a cancelled call counts as running, unless it is answered.
	// Most upstreams never say that it has stopped.
	afterlife = 10 * time.Second
)

// shared is a link whose requests all use one stream, as stdio and HTTP+SSE do.
type shared struct {
	write func(context.Context, []byte, *secret.Set) error
	stop  func()
	// secrets are those that the whole link was set up with.
	secrets secret.Set

	mu      sync.Mutex
	waiting map[int64]*sharedReply
	// abandoned says when each call that is still unanswered was given up.
	abandoned map[int64]time.Time
	heard     func(*Message)

	dismissing errgroup.Group

	// ended closes once cause is final.
	ended chan struct{}
	cause error
}

func newShared() *shared {
	s := &shared{waiting: map[int64]*sharedReply{}, abandoned: map[int64]time.Time{}, ended: make(chan struct{})}
	s.dismissing.SetLimit(backlog)
	return s
}

func (s *shared) start(ctx context.Context, request *outgoing) (reply, error) {
	request.secrets.Merge(&s.secrets)
	select {
	case <-s.ended:
		return nil, notRun(s.cause)
	default:
	}
	// The one place beyond the backlog is for the response.
	r := &sharedReply{link: s, id: request.id, own: request.own, messages: make(chan delivery, backlog+1), closed: make(chan struct{})}
	s.mu.Lock()
	s.waiting[r.id] = r
	s.mu.Unlock()
	if err := s.write(ctx, request.body, request.secrets); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (s *shared) send(ctx context.Context, message []byte) error {
	var secrets secret.Set
	return masked(s.write(ctx, message, &secrets), &secrets)
}

func (s *shared) listen(ctx context.Context, open func(), heard func(*Message)) error {
	s.mu.Lock()
	s.heard = heard
	s.mu.Unlock()
	open()
	select {
	case <-s.ended:
		return s.cause
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *shared) close() {
	s.stop()
	<-s.ended
}

// pump hands out the stream's messages until it ends. explain says why it has.
func (s *shared) pump(next func() ([]byte, error), explain func(error) error) {
	defer close(s.ended)
	for messages := new(inbox); ; {
		data, err := messages.next(next)
		if tooLarge, ok := errors.AsType[*TooLargeError](err); ok {
			if s.reject(tooLarge); tooLarge.unfinished { // No other message can come until it ends.
				s.cause = fmt.Errorf("it sent a message far over the limit of %d bytes, and %w", tooLarge.Limit, explain(err))
				return
			}
		} else if err != nil {
			s.cause = explain(err)
			return
		} else if m, err := parse(data); err == nil { // Programs print other things too.
			s.route(m)
		}
	}
}

// route gives a message to the request that it belongs to.
func (s *shared) route(m *Message) {
	s.mu.Lock()
	var owner *sharedReply
	switch {
	case m.IsResponse():
		owner = s.take(requestID(m.ID))
	case m.Method == methodProgress:
		owner = s.waiting[requestID(rawjson.Member(m.Params, "progressToken"))]
	case m.ID != nil && m.Method != "ping" || m.Method == methodLog:
		owner = s.onlyCall()
	}
	heard := s.heard
	s.mu.Unlock()
	switch {
	case owner != nil && (m.IsResponse() || len(owner.messages) < backlog):
		owner.deliver(m)
	case m.IsResponse():
	case m.ID != nil:
		// The stream must be read on meanwhile: the upstream may not read until it has written.
		s.dismissing.TryGo(func() error { dismiss(s, m); return nil })
	case heard != nil:
		heard(m)
	}
}

// onlyCall returns the call that a log line or a question must be about, or nil. The
// protocol does not say, and what is meant for one caller must not reach another.
func (s *shared) onlyCall() (only *sharedReply) {
	if s.forgetAbandoned(); len(s.abandoned) > 0 {
		return nil
	}
	for _, r := range s.waiting {
		switch {
		case r.own:
		case only != nil:
			return nil
		default:
			only = r
		}
	}
	return only
}

func (s *shared) forgetAbandoned() {
	maps.DeleteFunc(s.abandoned, func(_ int64, since time.Time) bool { return time.Since(since) > afterlife })
}

// take returns the request that has now had its response, if anyone still waits for it.
func (s *shared) take(id int64) *sharedReply {
	r := s.waiting[id]
	delete(s.waiting, id)
	delete(s.abandoned, id)
	return r
}

// reject fails the request that an oversized message answered.
func (s *shared) reject(tooLarge *TooLargeError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.take(tooLarge.answers()); r != nil {
		r.messages <- delivery{err: tooLarge}
	}
}
