package dataplane

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// Each admit function answers the request itself when it reports false.

// admitOrigin keeps other sites' pages from using a browser to call the worker.
// An Origin that merely equals Host proves nothing, since DNS rebinding sets both.
func (w *Worker) admitOrigin(out http.ResponseWriter, r *http.Request) bool {
	origins := r.Header["Origin"]
	if origins == nil {
		return true
	}
	origin := origins[0]
	if origin == "http://"+r.Host && isLoopback(r.Host) {
		return true
	}
	if !slices.ContainsFunc(w.config.AllowedOrigins, func(allowed string) bool { return strings.EqualFold(allowed, origin) }) {
		wire.WriteError(out, http.StatusForbidden, "this Origin is not allowed; --allow-origin adds one")
		return false
	}
	header := out.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
	header.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	out.WriteHeader(http.StatusNoContent)
	return false
}

// admitHost refuses a request that came over loopback under a foreign name.
func (w *Worker) admitHost(out http.ResponseWriter, r *http.Request) bool {
	if isLoopback(r.Host) || slices.ContainsFunc(w.config.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold(hostname(allowed), hostname(r.Host))
	}) {
		return true
	}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); !ok || !isLoopback(local.String()) {
		return true
	}
	wire.WriteError(out, http.StatusForbidden, "this Host is not allowed on a loopback listener; --allow-host adds one")
	return false
}

// admitAdmin counts a request that a proxy has passed on as coming from afar.
func (w *Worker) admitAdmin(out http.ResponseWriter, r *http.Request) bool {
	proxied := r.Header["X-Forwarded-For"] != nil || r.Header["Forwarded"] != nil || r.Header["X-Real-Ip"] != nil
	if w.config.OpenAdmin || isLoopback(r.RemoteAddr) && isLoopback(r.Host) && !proxied {
		return true
	}
	wire.WriteError(out, http.StatusForbidden, "/admin answers only on loopback; --open-admin opens it")
	return false
}

func isLoopback(hostport string) bool {
	host := hostname(hostport)
	if strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

func hostname(hostport string) string { return (&url.URL{Host: hostport}).Hostname() }
