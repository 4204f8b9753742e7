package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

const (
	// farewellTimeout bounds what is sent on the way out: a cancellation, or the end of a session.
	farewellTimeout = 2 * time.Second
	// lingerTimeout is how long a stream may stay open after its response, before
	// its connection is given up instead of being used again.
	lingerTimeout = 50 * time.Millisecond
)

// streamable is the Streamable HTTP transport. Each request is a POST of its own.
type streamable struct {
	*endpoint
	// session holds the headers of a legacy session. It is final once the handshake is over.
	session http.Header
}

func (s *streamable) start(ctx context.Context, request *outgoing) (reply, error) {
	header := request.header
	if header == nil {
		header = make(http.Header, 8)
	}
	maps.Copy(header, s.session)
	ctx, cancel := context.WithCancel(ctx)
	response, err := s.do(ctx, http.MethodPost, s.url, header, request.body, request.secrets)
	if err != nil {
		cancel()
		return nil, err
	}
	r := &httpReply{id: request.id, response: response, limit: s.MaxReplyBytes, cancel: cancel}
	if response.StatusCode/100 != 2 {
		failed, body := refusal(response)
		if m, err := parse(body); err == nil && m.Error != nil && requestID(m.ID) == request.id && !s.isLost(failed) {
			r.refusal = m
			return r, nil
		}
		cancel()
		if s.isLost(failed) || s.session["Mcp-Session-Id"] != nil && failed.Code == http.StatusBadRequest {
			return nil, errSessionLost // Some servers say so with a 400.
		}
		return nil, failed
	}
	if id := response.Header["Mcp-Session-Id"]; id != nil && request.method == "initialize" {
		s.session["Mcp-Session-Id"] = id
	}
	return r, nil
}

func (s *streamable) isLost(failed *StatusError) bool {
	return s.session["Mcp-Session-Id"] != nil && failed.Code == http.StatusNotFound
}

func (s *streamable) send(ctx context.Context, message []byte) error {
	var secrets secret.Set
	return masked(delivered(s.do(ctx, http.MethodPost, s.url, s.session.Clone(), message, &secrets)), &secrets)
}

func (s *streamable) listen(ctx context.Context, open func(), heard func(*Message)) error {
	var secrets secret.Set
	response, err := s.do(ctx, http.MethodGet, s.url, s.session.Clone(), nil, &secrets)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= 500:
		return &StatusError{Code: response.StatusCode}
	case response.StatusCode != http.StatusOK || !isEventStream(response):
		return errNoStream
	}
	open()
	for events := (&frames{in: bufio.NewReader(response.Body), limit: s.MaxReplyBytes}); ; {
		_, data, err := events.event()
		if err != nil {
			return err
		}
		if m, err := parse(data); err == nil {
			heard(m)
		}
	}
}

func (s *streamable) close() {
	if s.session["Mcp-Session-Id"] != nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		_ = delivered(s.do(ctx, http.MethodDelete, s.url, s.session.Clone(), nil, new(secret.Set))) // It expires anyway.
	}
}

var eventReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// httpReply is the answer to one POST: a JSON response, or a stream that ends in one.
type httpReply struct {
	id       int64
	response *http.Response
	limit    int64
	cancel   context.CancelFunc
	// refusal is a JSON-RPC error that came with an HTTP one.
	refusal  *Message
	events   *bufio.Reader
	answered bool
}

var errBrokeOff = errors.New("its reply broke off")

func (r *httpReply) next(ctx context.Context, claim *buffer.Claim) (*Message, error) {
	if r.refusal != nil {
		return r.refusal, nil
	}
	for streams := isEventStream(r.response); ; {
		read := r.whole
		if streams {
			read = r.event
		}
		data, err := read(ctx, claim)
		if err != nil {
			return nil, err
		}
		m, err := parse(data)
		switch {
		case err != nil:
			return nil, err
		case m.IsResponse() && (requestID(m.ID) == r.id || m.Error != nil):
			r.answered = true
			return m, nil
		case !streams:
			return nil, errNotJSONRPC
		case !m.IsResponse():
			return m, nil
		}
	}
}

func (r *httpReply) whole(ctx context.Context, claim *buffer.Claim) ([]byte, error) {
	data, err := claim.ReadAll(ctx, r.response.Body, r.response.ContentLength, r.limit)
	if errors.Is(err, buffer.ErrTooLarge) {
		return nil, &TooLargeError{Limit: r.limit}
	}
	return data, err
}

func (r *httpReply) event(ctx context.Context, claim *buffer.Claim) ([]byte, error) {
	if r.events == nil {
		r.events = eventReaders.Get().(*bufio.Reader)
		r.events.Reset(r.response.Body)
	}
	events := frames{in: r.events, limit: r.limit, grow: func(held []byte, size int) ([]byte, error) { return claim.Extend(ctx, held, size) }}
	_, data, err := events.event()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errBrokeOff
	}
	return data, err
}

func (r *httpReply) close() {
	if r.answered && r.events != nil {
		linger := time.AfterFunc(lingerTimeout, r.cancel)
		_, _ = r.events.Discard(r.events.Size()) // Reading to the end frees the connection.
		linger.Stop()
	}
	r.response.Body.Close()
	if r.cancel(); r.events != nil {
		r.events.Reset(nil)
		eventReaders.Put(r.events)
	}
}
