package dataplane

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/dataplane/relay"
)

// startPatience is how long a call waits for a new worker's first state. A plain
// balancer sends calls as soon as the port is open.
const startPatience = 5 * time.Second

var statusOK = []byte(`{"status":"ok"}`)

// ServeHTTP routes on the escaped path, so that a name is always one segment.
func (w *Worker) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	if w.draining.Load() {
		out.Header().Set("Connection", "close")
	}
	if !w.admitOrigin(out, r) {
		return
	}
	path := r.URL.EscapedPath()
	state := w.state.Load()
	if state == nil && path != "/healthz" && path != "/readyz" {
		state = w.awaitState(r)
	}
	switch {
	case path == "/healthz":
		wire.WriteJSON(out, http.StatusOK, statusOK)
	case state == nil:
		wire.WriteError(out, http.StatusServiceUnavailable, "this worker has not received its policies yet")
	case path == "/readyz" && w.draining.Load():
		wire.WriteError(out, http.StatusServiceUnavailable, "this worker is shutting down")
	case path == "/readyz":
		wire.WriteJSON(out, http.StatusOK, statusOK)
	case path == relay.Path && w.config.Relay != nil:
		w.config.Relay.Receive(out, r, w)
	case strings.HasPrefix(path, metadataPath):
		w.serveMetadata(out, r, state, locate(path[len(metadataPath):]))
	default:
		w.route(out, r, state, locate(path))
	}
}

func (w *Worker) awaitState(r *http.Request) *State {
	select {
	case <-w.ready:
	case <-time.After(startPatience):
	case <-r.Context().Done():
	}
	return w.state.Load()
}

// location is a path, read as one of a server's routes.
type location struct {
	// atRoot is set when the path names no server.
	atRoot        bool
	server, route string
	// agent is set instead of server.
	agent string
}

func locate(path string) location {
	if rest, isAgent := strings.CutPrefix(path, "/agents/"); isAgent {
		segment, _, _ := strings.Cut(rest, "/")
		return location{agent: unescape(segment), route: rest[len(segment):]}
	}
	rest, named := strings.CutPrefix(path, "/servers/")
	if !named {
		return location{atRoot: true, route: path}
	}
	segment, _, _ := strings.Cut(rest, "/")
	return location{server: unescape(segment), route: rest[len(segment):]}
}

// mount is the path under which the server's routes are.
func (l location) mount() string {
	if l.atRoot {
		return ""
	}
	return "/servers/" + l.server
}

// resource is the path that a token for this location is asked for.
func (l location) resource() string {
	if l.route == "/mcp" || l.route == "/mcp/" || l.route == "/sse" {
		return l.mount() + l.route
	}
	return l.mount()
}

func (s *State) serverAt(l location) *Server {
	if l.atRoot {
		return s.Servers[s.Root]
	}
	return s.Servers[l.server]
}

func (w *Worker) route(out http.ResponseWriter, r *http.Request, state *State, at location) {
	if at.agent != "" {
		w.routeAgent(out, r, state, at)
		return
	}
	server := state.serverAt(at)
	if server == nil {
		wire.WriteError(out, http.StatusNotFound, "there is no server here; each is at /servers/NAME/mcp")
		return
	}
	caller, admitted := w.admitCaller(out, r, state, server, at)
	if !admitted {
		return
	}
	server, err := w.wake(server)
	if errors.Is(err, errReplaced) {
		w.route(out, r, w.state.Load(), at)
		return
	} else if err != nil {
		w.config.Log.Error("a server could not be loaded", "reason", err.Error())
		wire.WriteError(out, http.StatusInternalServerError, "the server could not be loaded; the worker's log has the cause")
		return
	}
	switch at.route {
	case "/admin/describe":
		w.serveDescribe(out, r, server)
	case "/admin/reload":
		w.serveReload(out, r)
	default:
		w.serveTools(out, r, server.endpoint, at, caller)
	}
}

func (w *Worker) serveTools(out http.ResponseWriter, r *http.Request, endpoint *mcp.Endpoint, at location, caller string) {
	if opensStream(r) {
		w.serveStream(out, r, at, func(out http.ResponseWriter, r *http.Request) { w.serveTransport(out, r, endpoint, at, caller) })
	} else {
		w.serveTransport(out, r, endpoint, at, caller)
	}
}

func (w *Worker) serveTransport(out http.ResponseWriter, r *http.Request, endpoint *mcp.Endpoint, at location, caller string) {
	switch tool, isAPI := strings.CutPrefix(at.route, "/api/"); {
	case at.route == "/mcp" || at.route == "/mcp/":
		w.mcp.ServeStreamable(out, r, endpoint, caller)
	case isAPI:
		w.serveAPI(out, r, endpoint, unescape(tool), caller)
	case at.route == "/sse":
		w.mcp.ServeSSE(out, r, endpoint, caller)
	default:
		wire.WriteError(out, http.StatusNotFound, "there is no such route; a server has /mcp, /sse and /api/TOOL")
	}
}

func unescape(segment string) string {
	text, _ := url.PathUnescape(segment) // net/http has refused a malformed path.
	return text
}
