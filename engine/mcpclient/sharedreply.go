package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

// A message is read before its call has room for it. So that large ones cannot pile
// up, the stream waits for that room, and past roomPatience the call fails instead.
const (
	largeMessage = 64 << 10
	roomPatience = 5 * time.Second
)

var errNoRoom = errors.New("its reply was dropped, because too many reply bytes are in flight")

// sharedReply is one request's part of a shared stream.
type sharedReply struct {
	link     *shared
	id       int64
	own      bool
	messages chan delivery
	closed   chan struct{}
	closing  sync.Once
}

type delivery struct {
	message *Message
	err     error
	// counted is set for a large message, and closes once it has room or has been given up.
	counted chan struct{}
}

func (r *sharedReply) deliver(m *Message) {
	if m.size <= largeMessage {
		r.messages <- delivery{message: m}
		return
	}
	counted := make(chan struct{})
	r.messages <- delivery{message: m, counted: counted}
	select {
	case <-counted:
	case <-r.closed:
	case <-time.After(roomPatience): // Its reader is busy with its client.
	}
}

func (r *sharedReply) next(ctx context.Context, claim *buffer.Claim) (*Message, error) {
	var d delivery
	select {
	case d = <-r.messages:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-r.link.ended:
		if len(r.messages) == 0 {
			return nil, r.link.cause
		}
		d = <-r.messages
	}
	if d.err != nil {
		return nil, d.err
	}
	if d.counted == nil {
		return d.message, nil
	}
	defer close(d.counted)
	patient, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	if claim.Grow(patient, int64(d.message.size)) != nil {
		return nil, cmp.Or(ctx.Err(), errNoRoom)
	}
	return d.message, nil
}

func (r *sharedReply) close() {
	r.closing.Do(func() { close(r.closed) })
	s := r.link
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.take(r.id) != nil && !r.own {
		s.forgetAbandoned()
		s.abandoned[r.id] = time.Now()
	}
}
