package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
)

// socket is a connection that closes when the context of its request ends. Watching
// a context takes a timer and two maps, so that starts only when the socket has to wait.
type socket struct {
	net.Conn
	raw syscall.RawConn

	// ctx is nil between requests. A read then fails with EAGAIN instead of waiting, which TLS takes as temporary.
	ctx context.Context
	// mu is for close, which may come from any goroutine.
	mu      sync.Mutex
	unwatch func() bool

	// read and write are made once, since a closure for every use would be garbage. The rest is what they work on.
	read, write func(fd uintptr) (done bool)
	bytes       []byte
	n           int
	err         error
}

func newSocket(conn net.Conn) *socket {
	s := &socket{Conn: conn}
	s.raw, _ = conn.(syscall.Conn).SyscallConn() // It fails only for a socket that is closed.
	s.read = func(fd uintptr) bool {
		s.n, s.err = syscall.Read(int(fd), s.bytes)
		return !errors.Is(s.err, syscall.EAGAIN) || !s.watch()
	}
	s.write = func(fd uintptr) bool {
		s.n, _ = syscall.Write(int(fd), s.bytes) // Write tries again, and reports it.
		return true
	}
	return s
}

// watch reports whether there is a request to wait for.
func (s *socket) watch() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx != nil && s.unwatch == nil {
		s.unwatch = context.AfterFunc(s.ctx, func() { _ = s.Close() })
	}
	return s.ctx != nil
}

// endRequest reports whether the socket is still open.
func (s *socket) endRequest() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.unwatch == nil || s.unwatch()
	s.ctx, s.unwatch, s.bytes = nil, nil, nil
	return open
}

func (s *socket) close() {
	_ = s.Close() // It may have been closed by its context.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unwatch != nil {
		s.unwatch()
	}
}

func (s *socket) Read(p []byte) (int, error) {
	if s.ctx != nil && s.ctx.Err() != nil { // A reply that never pauses is not watched.
		return 0, s.ctx.Err()
	}
	s.bytes = p
	switch err := s.raw.Read(s.read); {
	case err != nil:
		return 0, err
	case s.err != nil:
		return 0, s.err
	case s.n == 0:
		return 0, io.EOF
	}
	return s.n, nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.bytes = p
	if err := s.raw.Write(s.write); err != nil {
		return 0, err
	} else if s.n == len(p) {
		return s.n, nil
	}
	s.watch()
	sent := max(s.n, 0)
	n, err := s.Conn.Write(p[sent:])
	return sent + n, err
}
