package dataplane

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

var statusOK = []byte(`{"status":"ok"}`)

// ServeHTTP routes on the escaped path, so that a name is always one segment.
func (w *Worker) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	if !w.admitOrigin(out, r) {
		return
	}
	path := r.URL.EscapedPath()
	state := w.state.Load()
	switch {
	case path == "/healthz":
		wire.WriteJSON(out, http.StatusOK, statusOK)
	case state == nil:
		wire.WriteError(out, http.StatusServiceUnavailable, "this worker has not received its policies yet")
	case path == "/readyz" && w.draining.Load():
		wire.WriteError(out, http.StatusServiceUnavailable, "this worker is shutting down")
	case path == "/readyz":
		wire.WriteJSON(out, http.StatusOK, statusOK)
	default:
		w.route(out, r, state, path)
	}
}

func (w *Worker) route(out http.ResponseWriter, r *http.Request, state *State, path string) {
	name := state.Root
	if rest, ok := strings.CutPrefix(path, "/servers/"); ok {
		segment, _, _ := strings.Cut(rest, "/")
		name, path = unescape(segment), rest[len(segment):]
	}
	server := state.Servers[name]
	for server != nil && !server.endpoint.Hold() { // It was replaced a moment ago.
		state = w.state.Load()
		server = state.Servers[name]
	}
	if server == nil {
		wire.WriteError(out, http.StatusNotFound, "there is no server here; each is at /servers/NAME/mcp")
		return
	}
	defer server.endpoint.Release()

	caller, admitted := w.admitCaller(out, r, state, server)
	if !admitted {
		return
	}
	switch tool, isAPI := strings.CutPrefix(path, "/api/"); {
	case path == "/mcp" || path == "/mcp/":
		w.mcp.ServeStreamable(out, r, server.endpoint, caller)
	case isAPI:
		w.serveAPI(out, r, server, unescape(tool), caller)
	case path == "/sse":
		w.mcp.ServeSSE(out, r, server.endpoint, caller)
	case path == "/admin/describe":
		w.serveDescribe(out, r, server)
	case path == "/admin/reload":
		w.serveReload(out, r)
	default:
		wire.WriteError(out, http.StatusNotFound, "there is no such route; a server has /mcp, /sse and /api/TOOL")
	}
}

func unescape(segment string) string {
	text, _ := url.PathUnescape(segment) // net/http has refused a malformed path.
	return text
}
