package wire

import (
	"errors"
	"net/http"
	"runtime"
	"sync"
	"time"
)

// KeepAlive is how often an idle stream is written to, so that proxies keep it open.
const KeepAlive = 15 * time.Second

// Stream is a reply made of server-sent events. It starts at its first write, and
// may be written to from several goroutines.
type Stream struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	r       *http.Request
	started bool
	err     error
}

// NewStream returns a stream that has not started.
func NewStream(w http.ResponseWriter, r *http.Request) *Stream { return &Stream{w: w, r: r} }

// Event sends data, which must hold no line break.
func (s *Stream) Event(name string, data Message) error {
	return s.write("event: "+name+"\ndata: ", data, "\n\n")
}

// Ping sends a comment, which clients ignore.
func (s *Stream) Ping() error { return s.write(": keep-alive", Encoded(nil), "\n\n") }

// Started reports whether anything has been sent.
func (s *Stream) Started() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.started
}

// Close fails all later writes. A handler that has shared the stream with other
// goroutines must call it before it returns.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = errors.New("the stream is closed")
}

func (s *Stream) write(head string, m Message, tail string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if !s.started {
		s.started = true
		header := s.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	if s.err = Continue(s.w, s.r, head, m, tail); s.err == nil {
		runtime.Gosched() // Under load, that gathers the flushes into runs.
		s.err = http.NewResponseController(s.w).Flush()
	}
	return s.err
}
