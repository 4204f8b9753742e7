package wire

import (
	"context"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

// hangUpDelay is the longest that a client's hanging up goes unnoticed.
const hangUpDelay = 25 * time.Millisecond

// Listen returns the listener that a server should serve. Its connections behave as
// any do, but spare net/http most of its timers, and two system calls in a request.
func Listen(server *http.Server, listener net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	return connListener{listener}
}

type connKey struct{}

type connListener struct{ net.Listener }

func (l connListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	socket, ok := accepted.(*net.TCPConn)
	if !ok {
		return accepted, err
	}
	c := &conn{halfCloser: socket, socket: socket}
	c.reads.init(socket.SetReadDeadline)
	c.writes.init(socket.SetWriteDeadline)
	return c, nil
}

// halfCloser leaves out the methods of a TCP connection that would go round ours.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

type conn struct {
	halfCloser
	socket        *net.TCPConn
	reads, writes deadline

	// gathering is set while a short write is likely to have another right behind it.
	gathering bool
	held      *buffer.Buffer
}

func (c *conn) SetReadDeadline(t time.Time) error  { c.reads.set(t); return nil }
func (c *conn) SetWriteDeadline(t time.Time) error { c.writes.set(t); return nil }
func (c *conn) SetDeadline(t time.Time) error      { c.reads.set(t); c.writes.set(t); return nil }

func (c *conn) Read(p []byte) (n int, err error) {
	// While a handler runs, net/http reads one byte to learn of a hang-up, and then ends
	// that read with a deadline in the past. A quick handler is done before it is begun.
	if len(p) == 1 && c.reads.passesWithin(hangUpDelay) {
		return 0, os.ErrDeadlineExceeded
	}
	err = c.reads.do(func() error {
		n, err = c.socket.Read(p)
		return err
	})
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	if c.held != nil {
		return c.writeBehindHeld(p)
	}
	if c.gathering && len(p) <= bufferedReply {
		c.held = buffer.Get(len(p))
		c.held.Bytes = append(c.held.Bytes, p...)
		return len(p), nil
	}
	sent := 0
	err := c.writes.do(func() error {
		n, err := c.socket.Write(p[sent:])
		sent += n
		return err
	})
	return sent, err
}

func (c *conn) writeBehindHeld(p []byte) (int, error) {
	defer c.held.Release()
	parts := net.Buffers{c.held.Bytes, p}
	c.held = nil
	if err := c.writes.do(func() error { _, err := parts.WriteTo(c.socket); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

// write is w.Write, but sends a long part in one system call. Left to itself, net/http
// first fills and sends its small buffer, which costs as much as a whole small reply does.
func write(w http.ResponseWriter, r *http.Request, part []byte) error {
	var c *conn
	if len(part) > 2*bufferedReply {
		c, _ = r.Context().Value(connKey{}).(*conn)
	}
	if c != nil {
		c.gathering = true
	}
	_, err := w.Write(part)
	if c != nil {
		if c.gathering = false; c.held != nil {
			_, err = c.writeBehindHeld(nil)
		}
	}
	return err
}
