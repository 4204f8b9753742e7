// Package transport makes small requests cheaper.
//
// net/http runs two goroutines beside every connection. Handing a request to one,
// and its response back from the other, is a fifth of what a small call costs. So
// such a request is written and read on the caller's own goroutine, in HTTP/1.1.
// Over TLS that is done only for reads from a busy host. Everything else goes through
// http.Transport.
package transport

import (
	"net/http"
	"strings"
	"sync"
	"time"
)

// maxDirectBody fits in a socket's buffers, so it can be sent whole before the answer is read.
const maxDirectBody = 16 << 10

// Transport is an http.RoundTripper. It takes its dialler, its timeouts and its limits
// for one host, which must all be set, from the http.Transport that it wraps.
type Transport struct {
	*http.Transport
	// plain and secure map a URL's host to its *host.
	plain, secure sync.Map
}

// New wraps a transport.
func New(general *http.Transport) *Transport { return &Transport{Transport: general} }

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	small := request.Body == nil || request.ContentLength > 0 && request.ContentLength <= maxDirectBody
	if small && isPlain(request.URL.RawQuery) {
		if h := t.host(request); h != nil {
			return h.roundTrip(request)
		}
	}
	return t.Transport.RoundTrip(request)
}

// isPlain reports whether text can stand in a request as it is.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// host returns nil for a host that is not reached directly.
func (t *Transport) host(request *http.Request) *host {
	hosts := &t.plain
	if request.URL.Scheme == "https" {
		hosts = &t.secure
	} else if request.URL.Scheme != "http" {
		return nil
	}
	known, ok := hosts.Load(request.URL.Host)
	if !ok {
		var direct *host
		if isPlain(request.URL.Host) && !t.proxies(request) {
			direct = newHost(request.URL, t.Transport)
		}
		known, _ = hosts.LoadOrStore(request.URL.Host, direct)
	}
	return known.(*host)
}

func (t *Transport) proxies(request *http.Request) bool {
	if t.Proxy == nil {
		return false
	}
	proxy, err := t.Proxy(request)
	return proxy != nil || err != nil
}

// CloseIdleConnections closes every connection that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.Transport.CloseIdleConnections()
	for _, hosts := range []*sync.Map{&t.plain, &t.secure} {
		for _, known := range hosts.Range {
			if h := known.(*host); h != nil {
				h.closeIdle(time.Now())
			}
		}
	}
}
