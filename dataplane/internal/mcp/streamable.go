package mcp

import (
	"context"
	"net/http"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// ServeStreamable answers a request of the Streamable HTTP transport.
func (h *Handler) ServeStreamable(w http.ResponseWriter, r *http.Request, e *Endpoint, caller string) {
	p := &peer{endpoint: e, caller: caller, header: r.Header, stream: wire.NewStream(w)}
	version := headerValue(r.Header, "Mcp-Protocol-Version")
	p.streams = strings.Contains(headerValue(r.Header, "Accept"), "text/event-stream")
	if session := headerValue(r.Header, "Mcp-Session-Id"); strings.HasPrefix(session, sessionPrefix) {
		p.session, p.capabilities = session, capabilitiesIn(session)
	}
	if r.Method == http.MethodGet && version != modernVersion && p.streams {
		h.openStream(w, r, p)
		return
	}
	if !wire.AllowMethod(w, r, http.MethodPost) {
		return
	}
	body, room, problem := h.ReadBody(w, r, e, caller, h.maxBody)
	if problem != nil {
		writeProblem(w, p, problem)
		return
	}
	defer room.Release()
	input := wire.Trim(body.Bytes)
	if isBatch(input) {
		defer body.Release()
		h.serveBatch(r.Context(), w, p, version, input)
		return
	}
	m, err := parse(input)
	relayed := err == nil && p.holder(m) != "" && h.relay.Forward(w, r, body.Bytes, p.holder(m))
	if body.Release(); relayed {
		return
	}
	if err != nil {
		p.modern = version == modernVersion
	} else if err = p.negotiate(version, m); err == nil {
		h.serveMessage(r.Context(), w, p, m)
		return
	}
	respond(w, p, m.ID, &response{err: err})
}

// openStream answers an older client's GET. If its home has gone, so have its
// subscriptions, but any worker can tell it of changes to lists.
func (h *Handler) openStream(w http.ResponseWriter, r *http.Request, p *peer) {
	if p.endpoint.Relays("resources/read") {
		ctx, cancel := h.untilDraining(r.Context())
		defer cancel()
		if h.relay.TryForward(w, r.WithContext(ctx), homeOf(p.session)) {
			return
		}
		var release func()
		p.interests, release = h.homes.enter(p)
		defer release()
	}
	h.watch(r.Context(), p, everything, subscriptionMeta{}, p.stream.Ping)
}

// holder returns the id of the worker that is waiting for the message, if one is.
func (p *peer) holder(m *message) string {
	if m.isResponse() {
		return rawjson.Text(m.ID)
	}
	if m.Method == "resources/subscribe" || m.Method == "resources/unsubscribe" {
		return homeOf(p.session)
	}
	holder, _ := splitState(m.Params.RequestState)
	return holder
}

func (h *Handler) serveMessage(ctx context.Context, w http.ResponseWriter, p *peer, m *message) {
	if m.Method == "initialize" && !p.modern {
		if session := h.newSessionID(p.endpoint, m.Params.Capabilities); session != "" {
			w.Header().Set("Mcp-Session-Id", session)
		}
	}
	ctx, done := h.cancellable(ctx, p, m)
	defer done()
	if answer := h.dispatch(ctx, p, m); answer != nil {
		respond(w, p, m.ID, answer)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

// respond sends plain JSON, unless something has been streamed ahead of the response.
func respond(w http.ResponseWriter, p *peer, id []byte, answer *response) {
	defer answer.release()
	out := answer.render(p, id)
	defer out.Release()
	switch {
	case p.stream.Started():
		_ = p.stream.Event("message", out.Bytes) // A client that has gone cannot be told.
	case answer.tool != nil && answer.tool.Failure != nil && answer.tool.Failure.Kind == call.Overloaded:
		wire.WriteJSON(w, http.StatusServiceUnavailable, out.Bytes)
	case answer.err != nil:
		wire.WriteJSON(w, answer.err.status(p.modern), out.Bytes)
	default:
		wire.WriteJSON(w, http.StatusOK, out.Bytes)
	}
}

func writeProblem(w http.ResponseWriter, p *peer, problem *wire.Problem) {
	answer := failure(codeInvalidRequest, "%s", problem.Message)
	wire.WriteJSON(w, problem.Status, answer.appendTo(nil, p, nil))
}

// serveBatch answers one message at a time, so that a batch holds no more memory
// than a single call.
func (h *Handler) serveBatch(ctx context.Context, w http.ResponseWriter, p *peer, version string, input []byte) {
	batch, err := splitBatch(input, version)
	if err != nil {
		respond(w, p, nil, &response{err: err})
		return
	}
	p.capabilities, p.streams = nil, false // The reply is not a stream.
	separator := []byte("[")
	for _, element := range batch {
		m, err := parse(element)
		answer := &response{err: err}
		if err == nil {
			answer = h.dispatch(ctx, p, m)
		}
		if answer == nil {
			continue
		}
		if separator[0] == '[' {
			wire.StartJSON(w, http.StatusOK)
		}
		part := answer.appendTo(separator, p, m.ID)
		failed := wire.Write(w, part)
		answer.release()
		if separator = []byte(","); failed != nil {
			return
		}
	}
	if separator[0] == '[' {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	_ = wire.Write(w, []byte("]")) // A client that has gone cannot be told.
}

// headerValue is Header.Get for a name that is already canonical.
func headerValue(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
