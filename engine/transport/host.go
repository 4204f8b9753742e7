package transport

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// host keeps the idle connections to one address.
type host struct {
	address  string
	settings *http.Transport
	// tls is nil for plain HTTP.
	tls        *tls.Config
	needsHTTP2 atomic.Bool

	mu sync.Mutex
	// idle is oldest first.
	idle     []*connection
	sweeping bool
	// misses counts the requests that have found none idle since a time.
	misses       int
	missingSince time.Time
}

func newHost(u *url.URL, settings *http.Transport) *host {
	h, port := &host{settings: settings}, "80"
	if u.Scheme == "https" {
		h.tls, port = cmp.Or(settings.Clone().TLSClientConfig, new(tls.Config)), "443"
		h.tls.ServerName, h.tls.NextProtos = u.Hostname(), []string{"http/1.1"}
	}
	h.address = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return h
}

func (h *host) roundTrip(request *http.Request) (*http.Response, error) {
	if h.tls != nil {
		return h.secureRoundTrip(request)
	}
	if response, done, err := h.tryIdle(request); done {
		return response, err
	}
	conn, err := h.settings.DialContext(request.Context(), "tcp", h.address)
	if err != nil {
		return nil, err
	}
	socket := newSocket(conn)
	return newConnection(h, socket, socket).roundTrip(request)
}

// tryIdle is not done if no connection is idle. Nor is it for a read, which is safe to
// send again, if the server closed the connection just as the request went out on it.
func (h *host) tryIdle(request *http.Request) (_ *http.Response, done bool, _ error) {
	c := h.takeIdle()
	if c == nil {
		return nil, false, nil
	}
	response, err := c.roundTrip(request)
	return response, err == nil || !isRead(request) || c.heard || request.Context().Err() != nil, err
}

func isRead(request *http.Request) bool {
	return request.Body == nil && (request.Method == http.MethodGet || request.Method == http.MethodHead)
}

func (h *host) takeIdle() *connection {
	for {
		h.mu.Lock()
		if len(h.idle) == 0 {
			h.mu.Unlock()
			return nil
		}
		last := len(h.idle) - 1
		c := h.idle[last]
		h.idle[last], h.idle = nil, h.idle[:last]
		h.mu.Unlock()
		if c.isQuiet() {
			return c
		}
		c.close()
	}
}

func (h *host) putIdle(c *connection) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) == h.settings.MaxIdleConnsPerHost {
		c.close()
		return
	}
	c.idleSince, h.idle = time.Now(), append(h.idle, c)
	if !h.sweeping {
		h.sweeping = true
		time.AfterFunc(h.settings.IdleConnTimeout, h.sweep)
	}
}

func (h *host) sweep() {
	h.closeIdle(time.Now().Add(-h.settings.IdleConnTimeout))
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sweeping = len(h.idle) > 0; h.sweeping {
		time.AfterFunc(h.settings.IdleConnTimeout/2, h.sweep)
	}
}

// closeIdle closes the connections that have not been used after a time.
func (h *host) closeIdle(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.idle = slices.DeleteFunc(h.idle, func(c *connection) bool {
		stale := !c.idleSince.After(since)
		if stale {
			c.close()
		}
		return stale
	})
}
