package transport

import (
	"io"
	"net"
	"syscall"
)

// socket is a connection whose reads can be told not to wait.
type socket struct {
	net.Conn
	raw syscall.RawConn
	// impatient makes a read fail with EAGAIN when nothing has arrived. TLS takes that as temporary.
	impatient bool

	// attempt is made once, since a closure for every request would be garbage. The rest is what it works on.
	attempt func(fd uintptr)
	into    []byte
	n       int
	err     error
}

func newSocket(conn net.Conn) *socket {
	s := &socket{Conn: conn}
	s.raw, _ = conn.(syscall.Conn).SyscallConn() // It fails only for a socket that is closed.
	s.attempt = func(fd uintptr) { s.n, s.err = syscall.Read(int(fd), s.into) }
	return s
}

func (s *socket) Read(p []byte) (int, error) {
	if !s.impatient {
		return s.Conn.Read(p)
	}
	s.into = p
	switch err := s.raw.Control(s.attempt); {
	case err != nil:
		return 0, err
	case s.err != nil:
		return 0, s.err
	case s.n == 0:
		return 0, io.EOF
	}
	return s.n, nil
}
