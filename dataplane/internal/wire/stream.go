package wire

import (
	"errors"
	"net/http"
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
	started bool
	err     error
}

// NewStream returns a stream that has not started.
func NewStream(w http.ResponseWriter) *Stream { return &Stream{w: w} }

// Event sends data, which must hold no line break.
func (s *Stream) Event(name string, data []byte) error {
	return s.write([]byte("event: "+name+"\ndata: "), data, []byte("\n\n"))
}

// Ping sends a comment, which clients ignore.
func (s *Stream) Ping() error { return s.write([]byte(": keep-alive\n\n")) }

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

func (s *Stream) write(parts ...[]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started && s.err == nil {
		s.started = true
		header := s.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	for _, part := range parts {
		if s.err == nil {
			s.err = Write(s.w, part)
		}
	}
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
	return s.err
}
