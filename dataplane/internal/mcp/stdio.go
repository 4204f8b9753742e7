package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// ServeStdio answers the stdio transport, on which each message is one line.
func (h *Handler) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, e *Endpoint) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stdio{
		Handler: h, requests: semaphore.NewWeighted(maxSessionRequests),
		client: peer{endpoint: e, stream: &lineStream{out: bufio.NewWriter(out), broken: stop}, streams: true, session: "stdio"},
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
	client   peer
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
			s.receive(ctx, &p, line)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readLine passes over the rest of a line that is too long, so that the next can be read.
func readLine(in *bufio.Reader, limit int64) (line []byte, whole bool, err error) {
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		if whole = whole && int64(len(line)+len(piece)) <= limit+int64(len("\r\n")); whole {
			line = append(line, piece...)
		}
	}
	return line, whole, err
}

func (s *stdio) receive(ctx context.Context, p *peer, line []byte) {
	m, err := parse(line)
	if err == nil {
		err = p.negotiate(m.Params.Meta.ProtocolVersion, m)
		p.session = s.client.session // In every revision, a notification cancels a request here.
	}
	switch {
	case err != nil:
		p.answer(m.ID, &response{err: err})
		return
	case m.Method == "initialize":
		s.client.capabilities = m.Params.Capabilities
	case m.Method == "notifications/initialized":
		watcher := *p
		s.watching.Do(func() { go s.watch(ctx, &watcher, everything, subscriptionMeta{}, watcher.stream.Ping) })
	}
	if !m.isRequest() {
		s.dispatch(ctx, p, m) // A late answer to a question is not worth an error.
		return
	}
	// A client that sends faster than calls end is made to wait, as any pipe would.
	if s.requests.Acquire(ctx, 1) != nil {
		return
	}
	ctx, done := s.cancellable(ctx, p, m)
	go func() {
		defer s.requests.Release(1)
		defer done()
		if answer := s.dispatch(ctx, p, m); ctx.Err() == nil {
			p.answer(m.ID, answer)
		} else { // A cancelled request gets no response.
			answer.release()
		}
	}()
}

// answer sends a response on the peer's stream.
func (p *peer) answer(id []byte, r *response) {
	defer r.release()
	out := r.render(p, id)
	defer out.Release()
	_ = p.stream.Event("message", out.Bytes) // A client that has gone cannot be told.
}

// lineStream writes each message on a line of its own.
type lineStream struct {
	mu  sync.Mutex
	out *bufio.Writer
	// broken is called when the client no longer reads.
	broken func()
	closed atomic.Bool
}

func (l *lineStream) Event(_ string, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return io.ErrClosedPipe
	}
	_, _ = l.out.Write(data) // Flush reports any error.
	_ = l.out.WriteByte('\n')
	err := l.out.Flush()
	if err != nil {
		l.broken()
	}
	return err
}

func (*lineStream) Ping() error   { return nil }
func (*lineStream) Started() bool { return true }
func (l *lineStream) Close()      { l.closed.Store(true) }
