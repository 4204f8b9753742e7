package mcpclient

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// backlog is how many messages may wait for a request's reader. Past it,
// notifications are dropped: one slow caller must not hold up the others.
const backlog = 64

// shared is a link whose requests all use one stream, as stdio and HTTP+SSE do.
type shared struct {
	write func(context.Context, []byte, *secret.Set) error
	stop  func()
	// secrets are those that the whole link was set up with.
	secrets secret.Set

	mu      sync.Mutex
	waiting map[int64]*sharedReply
	heard   func(*Message)

	// ended closes once cause is final.
	ended chan struct{}
	cause error
}

func newShared() *shared {
	return &shared{waiting: map[int64]*sharedReply{}, ended: make(chan struct{})}
}

type sharedReply struct {
	link     *shared
	id       int64
	messages chan delivery
}

type delivery struct {
	message *Message
	err     error
}

func (s *shared) start(ctx context.Context, request *outgoing) (reply, error) {
	request.secrets.Merge(&s.secrets)
	select {
	case <-s.ended:
		return nil, errors.Join(ErrNotRun, s.cause)
	default:
	}
	// The one place beyond the backlog is for the response.
	r := &sharedReply{link: s, id: request.id, messages: make(chan delivery, backlog+1)}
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
	for {
		data, err := next()
		if tooLarge, ok := errors.AsType[*TooLargeError](err); ok {
			s.reject(tooLarge)
		} else if err != nil {
			s.cause = explain(err)
			return
		} else if m, err := parse(data); err == nil { // Programs print other things too.
			s.route(m)
		}
	}
}

// route gives a message to the request that it belongs to. The protocol does not
// say which that is for a log line or a question, so those go to a request only if
// it is the only one: what is meant for one caller must not reach another.
func (s *shared) route(m *Message) {
	s.mu.Lock()
	var owner *sharedReply
	switch {
	case m.IsResponse():
		owner = s.waiting[requestID(m.ID)]
		delete(s.waiting, requestID(m.ID))
	case m.Method == methodProgress:
		owner = s.waiting[requestID(rawjson.Member(m.Params, "progressToken"))]
	case len(s.waiting) == 1 && (m.ID != nil || m.Method == methodLog):
		for _, owner = range s.waiting {
		}
	}
	heard := s.heard
	s.mu.Unlock()
	if owner != nil && (m.IsResponse() || len(owner.messages) < backlog) {
		owner.messages <- delivery{message: m}
	} else if heard != nil {
		heard(m)
	}
}

var (
	leadingID  = regexp.MustCompile(`^(?:data: ?)?\s*\{(?:\s*"jsonrpc"\s*:\s*"2.0"\s*,)?\s*"id"\s*:\s*(\d+)`)
	trailingID = regexp.MustCompile(`"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
)

// reject fails the request that an oversized message answered.
func (s *shared) reject(tooLarge *TooLargeError) {
	match := leadingID.FindSubmatch(tooLarge.ends[0])
	if match == nil {
		match = trailingID.FindSubmatch(tooLarge.ends[1])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if match != nil && s.waiting[requestID(match[1])] != nil {
		s.waiting[requestID(match[1])].messages <- delivery{err: tooLarge}
		delete(s.waiting, requestID(match[1]))
	}
}

func (r *sharedReply) next(ctx context.Context, _ *buffer.Claim) (*Message, error) {
	select {
	case d := <-r.messages:
		return d.message, d.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-r.link.ended:
		if len(r.messages) == 0 {
			return nil, r.link.cause
		}
		d := <-r.messages
		return d.message, d.err
	}
}

func (r *sharedReply) close() {
	r.link.mu.Lock()
	defer r.link.mu.Unlock()
	delete(r.link.waiting, r.id)
}
