package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

// lingerTimeout is how long a stream may stay open after its response, before
// its connection is given up instead of being used again.
const lingerTimeout = 50 * time.Millisecond

var errBrokeOff = errors.New("its reply broke off")

var eventReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// httpReply is the answer to one POST: a JSON response, or a stream that ends in one.
type httpReply struct {
	link     *streamable
	request  *outgoing
	response *http.Response
	// life is the context of the POST, and of whatever takes its stream up again.
	life   context.Context
	cancel context.CancelFunc
	// drains is set when cancel can cut a read short.
	drains bool
	// refusal is a JSON-RPC error that came with an HTTP one.
	refusal  *Message
	events   frames
	messages inbox
	answered bool
}

func (r *httpReply) next(ctx context.Context, claim *buffer.Claim) (*Message, error) {
	if r.refusal != nil {
		return r.refusal, nil
	}
	for streams := isEventStream(r.response); ; {
		data, err := r.messages.next(func() ([]byte, error) {
			if streams {
				return r.event(ctx, claim)
			}
			return r.whole(ctx, claim)
		})
		if err != nil {
			return nil, err
		}
		m, err := parse(data)
		switch {
		case err != nil:
			return nil, err
		case m.IsResponse() && (requestID(m.ID) == r.request.id || m.Error != nil):
			r.answered = true
			return m, nil //nolint:nilerr // An upstream's error is a message like any other.
		case !streams:
			return nil, errNotJSONRPC
		case !m.IsResponse():
			return m, nil
		}
	}
}

func (r *httpReply) whole(ctx context.Context, claim *buffer.Claim) ([]byte, error) {
	data, err := claim.ReadAll(ctx, r.response.Body, r.response.ContentLength, r.link.MaxReplyBytes)
	if errors.Is(err, buffer.ErrTooLarge) {
		return nil, &TooLargeError{Limit: r.link.MaxReplyBytes}
	}
	return data, err
}

func (r *httpReply) event(ctx context.Context, claim *buffer.Claim) ([]byte, error) {
	if r.events.in == nil {
		r.events = frames{in: eventReaders.Get().(*bufio.Reader), limit: r.link.MaxReplyBytes}
		r.events.readEvents(r.response.Body)
	}
	r.events.grow = func(held []byte, size int) ([]byte, error) { return claim.Extend(ctx, held, size) }
	for {
		data, err := r.events.message()
		if _, tooLarge := errors.AsType[*TooLargeError](err); err == nil || tooLarge {
			return data, err
		}
		if !r.resume(ctx) {
			return nil, errBrokeOff
		}
	}
}

// resume asks for the rest of a stream that an older upstream has ended early, as
// it may once it has numbered an event. The request itself is not sent again.
func (r *httpReply) resume(ctx context.Context) bool {
	if modern := r.request.header != nil; modern || r.events.lastID == "" {
		return false
	}
	r.response.Body.Close()
	select {
	case <-time.After(max(r.events.retry, briefPause)):
	case <-ctx.Done():
		return false
	}
	response, err := r.link.stream(r.life, r.events.lastID, r.request.secrets) //nolint:bodyclose // It is closed with the reply.
	if err == nil {
		r.response = response
		r.events.readEvents(response.Body)
	}
	return err == nil
}

func (r *httpReply) close() {
	in := r.events.in
	if r.answered && in != nil && !r.drains {
		r.link.streams.Store(true)
	} else if r.answered && in != nil {
		linger := time.AfterFunc(lingerTimeout, r.cancel)
		_, _ = in.Discard(in.Size()) // Reading to the end frees the connection.
		linger.Stop()
	}
	r.response.Body.Close()
	if r.cancel(); in != nil {
		in.Reset(nil)
		eventReaders.Put(in)
	}
}
