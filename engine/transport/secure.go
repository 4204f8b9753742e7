package transport

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"
)

// busyMisses is how many requests must find no idle connection, within a second, for one to be added.
const busyMisses = 32

// statusWrongProtocol is how AWS's balancer refuses HTTP/1.1 for a target that needs HTTP/2.
const statusWrongProtocol = 464

// secureRoundTrip takes a direct connection only for a read, and only if one is idle.
// A write is safer in HTTP/2, where a server that closes says what it has not seen. And
// a handshake takes far longer than a direct connection saves, so no request waits for one.
func (h *host) secureRoundTrip(request *http.Request) (*http.Response, error) {
	if !isRead(request) || h.needsHTTP2.Load() {
		return h.settings.RoundTrip(request)
	}
	response, done, err := h.tryIdle(request)
	if !done {
		h.countMiss()
		return h.settings.RoundTrip(request)
	}
	if err == nil && refusesHTTP1(response.StatusCode) {
		response.Body.Close()
		h.needsHTTP2.Store(true)
		return h.settings.RoundTrip(request)
	}
	return response, err
}

func refusesHTTP1(status int) bool {
	return status == http.StatusHTTPVersionNotSupported || status == http.StatusUpgradeRequired || status == statusWrongProtocol
}

func (h *host) countMiss() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now := time.Now(); now.Sub(h.missingSince) > time.Second {
		h.misses, h.missingSince = 0, now
	}
	if h.misses++; h.misses%busyMisses == 0 {
		go h.addSecure()
	}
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
	socket.ctx = ctx
	stream := tls.Client(socket, h.tls)
	if stream.Handshake() != nil || stream.ConnectionState().NegotiatedProtocol == "" || !socket.endRequest() {
		socket.close()
		return
	}
	h.putIdle(newConnection(h, socket, stream))
}
