package mcp

import (
	"net/http"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// ServeStreamable answers a request of the Streamable HTTP transport.
func (h *Handler) ServeStreamable(w http.ResponseWriter, r *http.Request, e *Endpoint, caller string) {
	p := &peer{endpoint: e, caller: caller, header: r.Header, stream: wire.NewStream(w, r)}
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
		writeProblem(w, r, p, problem)
		return
	}
	defer room.Release()
	input := wire.Trim(body.Bytes)
	if isBatch(input) {
		defer body.Release()
		h.serveBatch(w, r, p, version, input)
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
		h.serveMessage(w, r, p, m)
		return
	}
	respond(w, r, p, m.ID, &response{err: err})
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

func (h *Handler) serveMessage(w http.ResponseWriter, r *http.Request, p *peer, m *message) {
	if m.Method == "initialize" && !p.modern {
		if session := h.newSessionID(p.endpoint, m.Params.Capabilities); session != "" {
			w.Header().Set("Mcp-Session-Id", session)
		}
	}
	ctx, done := h.cancellable(r.Context(), p, m)
	defer done()
	if answer := h.dispatch(ctx, p, m); answer != nil {
		respond(w, r, p, m.ID, answer)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

// respond sends plain JSON, unless something has been streamed ahead of the response.
func respond(w http.ResponseWriter, r *http.Request, p *peer, id []byte, answer *response) {
	if p.stream.Started() {
		p.answer(id, answer)
		return
	}
	defer answer.release()
	wire.Reply(w, r, answer.status(p.modern), answer.answering(p, id))
}

func (r *response) status(modern bool) int {
	switch {
	case r.err != nil:
		return r.err.status(modern)
	case r.tool != nil && r.tool.Failure != nil && r.tool.Failure.Kind == call.Overloaded:
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

func writeProblem(w http.ResponseWriter, r *http.Request, p *peer, problem *wire.Problem) {
	wire.Reply(w, r, problem.Status, new(failure(codeInvalidRequest, "%s", problem.Message)).answering(p, nil))
}

// serveBatch answers one message at a time, so that a batch holds no more memory
// than a single call.
func (h *Handler) serveBatch(w http.ResponseWriter, r *http.Request, p *peer, version string, input []byte) {
	batch, err := splitBatch(input, version)
	if err != nil {
		respond(w, r, p, nil, &response{err: err})
		return
	}
	p.capabilities, p.streams = nil, false // The reply is not a stream.
	separator := "["
	for _, element := range batch {
		m, err := parse(element)
		answer := &response{err: err}
		if err == nil {
			answer = h.dispatch(r.Context(), p, m)
		}
		if answer == nil {
			continue
		}
		if separator == "[" {
			wire.StartJSON(w, http.StatusOK)
		}
		failed := wire.Continue(w, r, separator, answer.answering(p, m.ID), "")
		answer.release()
		if separator = ","; failed != nil {
			return
		}
	}
	if separator == "[" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	_ = wire.Continue(w, r, "]", wire.Encoded(nil), "") // A client that has gone cannot be told.
}

// headerValue is Header.Get for a name that is already canonical.
func headerValue(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
