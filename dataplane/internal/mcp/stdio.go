package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// ServeStdio answers the stdio transport, on which each message is one line.
func (h *Handler) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, e *Endpoint) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stdio{
		Handler: h, requests: semaphore.NewWeighted(maxSessionRequests),
		client: peer{endpoint: e, stream: &lineStream{out: bufio.NewWriterSize(out, 64<<10), broken: stop}, streams: true, session: "stdio", interests: new(interests)},
	}
	stream := s.client.stream
	defer stream.Close()
	ended := make(chan error, 1)
	// A read cannot be interrupted, so it must not be what keeps the process alive.
	go func() { ended <- s.read(ctx, bufio.NewReaderSize(in, 64<<10)) }()
	select {
	case err := <-ended:
		h.Drain()
		_ = s.requests.Acquire(ctx, maxSessionRequests) // Let running calls answer, unless there is no more time.
		return err
	case <-ctx.Done():
		return nil
	}
}

// stdio is the session of one client.
type stdio struct {
	*Handler
	// client is copied for each message.
	client peer
	// version is the one that its handshake settled on.
	version  string
	requests *semaphore.Weighted
	watching sync.Once
}

func (s *stdio) read(ctx context.Context, in *bufio.Reader) error {
	for ctx.Err() == nil {
		limit := s.maxBody + s.client.endpoint.UploadBytes
		line, whole, err := readLine(in, limit)
		if latest := s.client.endpoint.latest(); latest != nil {
			s.client.endpoint = latest
		}
		if p := s.client; !whole {
			p.answer(nil, new(failure(codeInvalidRequest, "the message is over the limit of %d bytes", limit)))
		} else if line = wire.Trim(line); len(line) > 0 {
			s.receive(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *stdio) receive(ctx context.Context, line []byte) {
	if isBatch(line) {
		s.receiveBatch(ctx, line)
		return
	}
	switch r := s.accept(ctx, line); {
	case r == nil:
	case r.refusal != nil:
		r.answer(r.message.ID, &response{err: r.refusal})
	default:
		s.start(ctx, func() {
			if answer := s.run(r); answer != nil {
				r.answer(r.message.ID, answer)
			}
		})
	}
}

// receiveBatch answers with one array, or with several if it would be longer than a request may be.
func (s *stdio) receiveBatch(ctx context.Context, line []byte) {
	p := s.client
	batch, err := splitBatch(line, s.version)
	if err != nil {
		p.answer(nil, &response{err: err})
		return
	}
	var requests []*request
	for _, element := range batch {
		if r := s.accept(ctx, element); r != nil {
			requests = append(requests, r)
		}
	}
	s.start(ctx, func() {
		out := []byte("[")
		for i, r := range requests {
			if answer := s.run(r); answer != nil {
				out = answer.answering(&r.peer, r.message.ID).Append(rawjson.AppendComma(out), nil)
				answer.release()
			}
			if len(out) > 1 && (i == len(requests)-1 || int64(len(out)) > s.maxBody) {
				_ = p.stream.Event("message", wire.Encoded(append(out, ']'))) // A client that has gone cannot be told.
				out = out[:1]
			}
		}
	})
}

// request is a message that is owed a response. From now on it can be cancelled.
type request struct {
	peer
	message *message
	// It has either a refusal, or a context and what ends that.
	refusal *rpcError
	ctx     context.Context
	done    func()
}

// accept acts on a notification or a response at once, and returns nil for it.
func (s *stdio) accept(ctx context.Context, text []byte) *request {
	m, err := parse(text)
	r := &request{peer: s.client, message: m}
	if err == nil {
		err = r.negotiate(m.Params.Meta.ProtocolVersion, m)
		r.session = s.client.session // In every revision, a notification cancels a request here.
	}
	switch {
	case err != nil && m.ID == nil && err.Code != codeParse && err.Code != codeInvalidRequest:
		return nil // Not even a bad notification is answered.
	case err != nil:
		r.refusal = err
		return r
	case m.Method == "initialize":
		s.client.capabilities, s.version = m.Params.Capabilities, settle(m.Params.ProtocolVersion)
	case m.Method == "notifications/initialized":
		watcher := r.peer
		s.watching.Do(func() { go s.watch(ctx, &watcher, everything, subscriptionMeta{}, watcher.stream.Ping) })
	}
	if !m.isRequest() {
		s.dispatch(ctx, &r.peer, m) // A late answer to a question is not worth an error.
		return nil
	}
	r.ctx, r.done = s.cancellable(ctx, &r.peer, m)
	return r
}

// start makes a client that sends faster than calls end wait, as any pipe would.
func (s *stdio) start(ctx context.Context, work func()) {
	if s.requests.Acquire(ctx, 1) == nil {
		s.runners.start(func() {
			defer s.requests.Release(1)
			work()
		})
	}
}

// run returns nil for a request that was cancelled, which gets no response.
func (s *stdio) run(r *request) *response {
	if r.refusal != nil {
		return &response{err: r.refusal}
	}
	defer r.done()
	if r.ctx.Err() != nil {
		return nil
	}
	answer := s.dispatch(r.ctx, &r.peer, r.message)
	if r.ctx.Err() != nil {
		answer.release()
		return nil
	}
	return answer
}
