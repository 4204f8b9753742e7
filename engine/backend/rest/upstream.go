// Package rest is the backend for HTTP APIs.
package rest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// streamWindow is how much of an HTTP/2 reply is buffered, outside any budget, while it waits for room.
const streamWindow = 1 << 20

// NewTransport returns the connection pool that all upstreams share. The default
// one keeps two idle connections to a host, and so redials under any load.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second, MaxReceiveBufferPerStream: streamWindow},
		MaxIdleConns:           2048,
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// Upstream is one API, shared by the tools that call it.
type Upstream struct {
	spec      *beaverv1.HttpUpstream
	transport http.RoundTripper
	providers secret.Providers
	header    http.Header
	base      atomic.Pointer[base]
	// guarded is compiled at the first redirect.
	guarded func() (*route.Set, error)
}

// NewUpstream prepares an upstream. It reads no value and opens no connection.
func NewUpstream(spec *beaverv1.HttpUpstream, transport http.RoundTripper, providers secret.Providers, userAgent string) *Upstream {
	header := http.Header{"User-Agent": {userAgent}}
	for _, fixed := range spec.GetHeaders() {
		header.Set(fixed.GetName(), fixed.GetValue())
	}
	guarded := sync.OnceValues(func() (*route.Set, error) { return route.NewSet(spec.GetGuardedPaths()) })
	return &Upstream{spec: spec, transport: transport, providers: providers, header: header, guarded: guarded}
}

// sets reports whether the upstream fixes the header, or has a credential in it.
func (u *Upstream) sets(header string) bool {
	return slices.ContainsFunc(u.spec.GetHeaders(), func(h *beaverv1.FixedHeader) bool { return strings.EqualFold(h.GetName(), header) }) ||
		slices.ContainsFunc(u.spec.GetCredentials(), func(c *beaverv1.Credential) bool { return strings.EqualFold(c.GetHeader(), header) })
}

// ParseBaseURL reads a base URL, with https as the default scheme. Its errors do
// not repeat the URL, which may hold a secret.
func ParseBaseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil || parsed.Hostname() == "":
		return nil, errors.New("it is not a URL")
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("its scheme is neither http nor https")
	case parsed.User != nil:
		return nil, errors.New("it holds a user name or a password")
	case strings.ContainsAny(text, "?#"):
		return nil, errors.New("it holds a query or a fragment")
	case strings.ContainsAny(text, "{}"):
		return nil, errors.New("it holds a `{parameter}`, which only a path can")
	}
	return parsed, nil
}

// tokenLength is the length from which a segment of a base path may be a token.
const tokenLength = 12

// base is a resolved base URL, and the parts of it that must not be shown.
type base struct {
	scheme, host, path string
	hiddenInErrors     []string
	hiddenEverywhere   []string
}

// resolveBase reads the base URL once.
func (u *Upstream) resolveBase(ctx context.Context) (*base, error) {
	if b := u.base.Load(); b != nil {
		return b, nil
	}
	shared := u.providers
	shared.Account = nil // It is kept for every caller.
	value, err := shared.Resolve(ctx, u.spec.GetBaseUrl())
	if err != nil {
		return nil, call.Failf(call.Unavailable, "the base URL cannot be read: %v", err)
	}
	parsed, err := ParseBaseURL(value.Text)
	if err != nil {
		return nil, call.Failf(call.Unavailable, "the base URL cannot be used: %v", err)
	}
	b := &base{scheme: parsed.Scheme, host: parsed.Host, path: parsed.EscapedPath()}
	b.hiddenInErrors = []string{strings.TrimPrefix(parsed.Path, "/")}
	// An operator who keeps the URL out of the file is treating it as a secret.
	keptOutOfFile := value.Source.GetLiteral() == ""
	if keptOutOfFile {
		b.hiddenInErrors = append(b.hiddenInErrors, parsed.Hostname())
	}
	for segment := range strings.SplitSeq(parsed.Path, "/") {
		switch {
		case len(segment) >= tokenLength && keptOutOfFile:
			b.hiddenEverywhere = append(b.hiddenEverywhere, segment)
		case len(segment) >= tokenLength/2:
			b.hiddenInErrors = append(b.hiddenInErrors, segment)
		}
	}
	u.base.Store(b)
	return b, nil
}

// join appends an escaped path and query. The host is out of the path's reach.
func (b *base) join(path, query string) (*url.URL, error) {
	escaped := b.path + path
	decoded, err := url.PathUnescape(escaped)
	if err != nil || escaped != "" && escaped[0] != '/' {
		return nil, call.Failf(call.Unavailable, "the base URL and the tool's path do not join into a URL")
	}
	return &url.URL{Scheme: b.scheme, Host: b.host, Path: decoded, RawPath: escaped, RawQuery: query}, nil
}
