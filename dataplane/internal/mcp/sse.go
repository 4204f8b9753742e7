package mcp

import (
	"context"
	"net/http"
	"runtime"
	"sync/atomic"

	"github.com/goccy/go-json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// maxSessionRequests is how many requests one session may have unanswered. A POST
// returns before its request has run, so nothing else would bound them.
const maxSessionRequests = 256

// session is the open GET of the HTTP+SSE transport. Messages arrive in separate
// POSTs, each authenticated and routed like any request, and are answered here.
type session struct {
	// ctx ends with the stream, and takes the session's calls with it.
	ctx          context.Context
	stream       stream
	capabilities atomic.Pointer[jsontext.Value]
	requests     *semaphore.Weighted
	interests    interests
}

// ServeSSE answers a request of the HTTP+SSE transport of revision 2024-11-05.
func (h *Handler) ServeSSE(w http.ResponseWriter, r *http.Request, e *Endpoint, caller string) {
	p := &peer{endpoint: e, caller: caller, header: r.Header}
	switch {
	case !wire.AllowMethod(w, r, http.MethodGet, http.MethodPost):
	case r.Method == http.MethodGet:
		h.openSession(w, r, p)
	default:
		h.postToSession(w, r, p)
	}
}

func (h *Handler) openSession(w http.ResponseWriter, r *http.Request, p *peer) {
	p.session, p.stream = h.relay.NewID(), wire.NewStream(w, r)
	defer p.stream.Close()
	s := &session{ctx: r.Context(), stream: p.stream, requests: semaphore.NewWeighted(maxSessionRequests)}
	p.interests = &s.interests
	defer h.sessions.add(p.scope(nil), s)()

	h.watch(s.ctx, p, everything, subscriptionMeta{}, func() error {
		return p.stream.Event("endpoint", wire.Encoded(r.URL.EscapedPath()+"?sessionid="+p.session))
	})
	_ = s.requests.Acquire(s.ctx, maxSessionRequests) // Let running calls answer, unless the client has gone.
}

func (h *Handler) postToSession(w http.ResponseWriter, r *http.Request, p *peer) {
	body, room, problem := h.ReadBody(w, r, p.endpoint, p.caller, h.maxBody)
	if problem != nil {
		writeProblem(w, r, p, problem)
		return
	}
	defer body.Release()
	defer func() { room.Release() }()
	p.session = r.URL.Query().Get("sessionid")
	s, open := h.sessions.get(p.scope(nil))
	if !open {
		if !h.relay.Forward(w, r, body.Bytes, p.session) {
			writeProblem(w, r, p, &wire.Problem{Status: http.StatusNotFound, Message: "there is no such session; open the stream again"})
		}
		return
	}
	m, err := parse(wire.Trim(body.Bytes))
	if err != nil {
		wire.Reply(w, r, http.StatusBadRequest, (&response{err: err}).answering(p, m.ID))
		return
	}
	if m.Method == "initialize" {
		s.capabilities.Store(new(m.Params.Capabilities))
	}
	if declared := s.capabilities.Load(); declared != nil {
		p.capabilities = *declared
	}
	p.stream, p.streams, p.interests = s.stream, true, &s.interests
	if !m.isRequest() {
		h.dispatch(s.ctx, p, m) // A late answer to a question is not worth an error.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if !s.requests.TryAcquire(1) {
		writeProblem(w, r, p, &wire.Problem{Status: http.StatusServiceUnavailable, Message: "the session is closing, or has too many requests running"})
		return
	}
	ctx, done := h.cancellable(s.ctx, p, m) // Before the 202, which frees the client to cancel.
	held := room
	room = nil // The call outlasts this request.
	h.runners.start(func() {
		defer s.requests.Release(1)
		defer held.Release()
		defer done()
		if answer := h.dispatch(ctx, p, m); ctx.Err() == nil {
			p.answer(m.ID, answer)
		} else { // A cancelled request gets no response.
			answer.release()
		}
	})
	runtime.Gosched() // Under load, that gathers these replies into runs.
	w.WriteHeader(http.StatusAccepted)
}
