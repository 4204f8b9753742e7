package wire

import (
	"context"
	"net"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

// Gathering makes a server send each long part of a reply in one system call. Left to
// itself, net/http first fills and sends its small buffer, which costs as much as
// a whole small reply does.
func Gathering(server *http.Server, listener net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	return gatheringListener{listener}
}

type connKey struct{}

type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if socket, ok := conn.(*net.TCPConn); ok {
		return &gatheringConn{TCPConn: socket}, nil
	}
	return conn, err
}

type gatheringConn struct {
	*net.TCPConn
	// gathering is set while a short write is likely to have another right behind it.
	gathering bool
	held      *buffer.Buffer
}

// write is w.Write, gathered if the part is long and the server is Gathering.
func write(w http.ResponseWriter, r *http.Request, part []byte) error {
	var conn *gatheringConn
	if len(part) > 2*bufferedReply {
		conn, _ = r.Context().Value(connKey{}).(*gatheringConn)
	}
	if conn != nil {
		conn.gathering = true
	}
	_, err := w.Write(part)
	if conn != nil {
		if conn.gathering = false; conn.held != nil {
			_, err = conn.Write(nil)
		}
	}
	return err
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	switch {
	case c.held != nil:
		defer func() { c.held.Release(); c.held = nil }()
		n, err := (&net.Buffers{c.held.Bytes, p}).WriteTo(c.TCPConn)
		return max(int(n)-len(c.held.Bytes), 0), err
	case c.gathering && len(p) <= bufferedReply:
		c.held = buffer.Get(len(p))
		c.held.Bytes = append(c.held.Bytes, p...)
		return len(p), nil
	}
	return c.TCPConn.Write(p)
}
