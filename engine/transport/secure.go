package transport

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"
)

// busyMisses is how many requests must find no idle connection, within a second, for one to be added.
const busyMisses = 32

// multiplex sends a request that found no idle connection through http.Transport,
// which can share an open one in HTTP/2. A handshake takes far longer than a direct
// connection saves, so no request waits for one, and only a busy host is given any.
func (h *host) multiplex(request *http.Request) (*http.Response, error) {
	h.mu.Lock()
	if now := time.Now(); now.Sub(h.missingSince) > time.Second {
		h.misses, h.missingSince = 0, now
	}
	if h.misses++; h.misses%busyMisses == 0 {
		go h.addSecure()
	}
	h.mu.Unlock()
	return h.settings.RoundTrip(request)
}

// addSecure reports no failure. Requests go on through http.Transport, which reports its own.
func (h *host) addSecure() {
	ctx, cancel := context.WithTimeout(context.Background(), h.settings.TLSHandshakeTimeout)
	defer cancel()
	conn, err := h.settings.DialContext(ctx, "tcp", h.address)
	if err != nil {
		return
	}
	socket := newSocket(conn)
	stream := tls.Client(socket, h.tls)
	if socket.ctx = ctx; stream.Handshake() != nil || !socket.release() {
		socket.close()
		return
	}
	h.putIdle(newConnection(h, socket, stream))
}
