// Package mcp speaks the Model Context Protocol. One dispatcher answers every
// revision, over Streamable HTTP, stdio and the older HTTP+SSE transport.
//
// "Modern" means revision 2026-07-28, which has no handshake and no sessions.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

const modernVersion = "2026-07-28"

// legacyVersions are the revisions with a handshake, newest first.
var legacyVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

var supportedVersions = slices.Concat([]string{modernVersion}, legacyVersions)

// Handler serves MCP for every endpoint of a worker.
type Handler struct {
	log     *slog.Logger
	maxBody int64
	bodies  *buffer.Budget
	relay   Relay

	sessions  registry[*session]
	running   registry[context.CancelFunc]
	questions registry[chan []byte]
	homes     homes
	runners   runners

	draining chan struct{}
	drain    sync.Once
}

// NewHandler returns a Handler that reads request bodies of up to maxBody bytes,
// and holds about maxBodies bytes of them at once.
func NewHandler(log *slog.Logger, maxBody, maxBodies int64, relay Relay) *Handler {
	return &Handler{log: log, maxBody: maxBody, bodies: buffer.NewBudget(maxBodies, bodyPatience), relay: relay, runners: make(runners), draining: make(chan struct{})}
}

// Drain ends open streams, once the calls on them have been answered.
func (h *Handler) Drain() { h.drain.Do(func() { close(h.draining) }) }

// untilDraining returns a context that Drain ends too.
func (h *Handler) untilDraining(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-h.draining:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// stream carries messages to a client. It may be written to from several goroutines.
type stream interface {
	Event(name string, data wire.Message) error
	Ping() error
	Started() bool
	Close()
}

// peer is what a transport knows about the sender of a message.
type peer struct {
	endpoint *Endpoint
	caller   string
	header   http.Header
	// stream carries whatever is sent before the response.
	stream stream
	// streams is set when the client has said that it can read one.
	streams bool
	modern  bool
	// session is empty unless the transport has one.
	session string
	// capabilities is the JSON object that the client declared, if that is known.
	capabilities []byte
	// interests are set if the transport keeps them with its stream.
	interests *interests
}

// dispatch acts on a message. It returns nil when there is nothing to answer.
func (h *Handler) dispatch(ctx context.Context, p *peer, m *message) (answer *response) {
	defer func() {
		if cause := recover(); cause != nil {
			h.log.Error("panic", "method", m.Method, "cause", cause, "stack", string(debug.Stack()))
			answer = new(failure(codeInternal, "the request failed inside this server; its log has the cause"))
		}
	}()
	switch {
	case m.isRequest():
		return new(h.answerMonitored(ctx, p, m))
	case m.isResponse():
		if err := h.deliver(p, m); err != nil {
			return &response{err: err}
		}
	case m.Method == "notifications/cancelled":
		if cancel, ok := h.running.get(p.scope(m.Params.RequestID)); ok {
			cancel()
		}
	}
	return nil
}

func (h *Handler) answer(ctx context.Context, p *peer, m *message) response {
	e, in := p.endpoint, &m.Params
	if m.Method != "tools/call" && e.Relays(m.Method) {
		return h.relayed(ctx, p, m)
	}
	switch m.Method {
	case "tools/call":
		return h.callTool(ctx, p, in)
	case "tools/list":
		return e.toolList(ctx, in, p.modern)
	case "resources/list":
		return list(e.resources, in)
	case "resources/templates/list":
		return list(e.resourceTemplates, in)
	case "resources/read":
		return readResource(ctx, p, in.URI)
	case "prompts/list":
		return list(e.prompts, in)
	case "prompts/get":
		return e.getPrompt(in)
	}
	switch {
	case p.modern && m.Method == "server/discover":
		return e.discover()
	case p.modern && m.Method == "subscriptions/listen":
		return h.listen(ctx, p, m)
	case !p.modern && m.Method == "initialize":
		return e.initialize(in.ProtocolVersion)
	case !p.modern && m.Method == "ping", !p.modern && m.Method == "logging/setLevel" && e.relaysCalls():
		return response{}
	case !p.modern && (m.Method == "resources/subscribe" || m.Method == "resources/unsubscribe") && e.Relays("resources/read"):
		return h.subscribe(ctx, p, in.URI, m.Method == "resources/subscribe")
	}
	return failure(codeMethodNotFound, "there is no method %.100q", m.Method)
}

// cancellable lets a notification stop the request. That takes a session, since
// without one the same id could be any client's; there, hanging up stops it.
func (h *Handler) cancellable(ctx context.Context, p *peer, m *message) (_ context.Context, done func()) {
	if p.session == "" || !m.isRequest() {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	remove := h.running.add(p.scope(m.ID), cancel)
	return ctx, func() { remove(); cancel() }
}

// list answers with a single page, so no cursor is ever valid.
func list(page members, in *params) response {
	if in.Cursor != "" {
		return failure(codeInvalidParams, "the cursor is not one that this server gave")
	}
	return response{result: page, cacheable: true}
}

func (e *Endpoint) initialize(requested string) response {
	return response{result: membersOf(struct {
		ProtocolVersion string             `json:"protocolVersion"`
		Capabilities    serverCapabilities `json:"capabilities"`
		ServerInfo      implementation     `json:"serverInfo"`
		Instructions    string             `json:"instructions,omitzero"`
	}{settle(requested), e.capabilities(), e.serverInfo, e.instructions})}
}

func (e *Endpoint) discover() response {
	return response{cacheable: true, meta: membersOf(serverMeta{e.serverInfo}), result: membersOf(struct {
		SupportedVersions []string           `json:"supportedVersions"`
		Capabilities      serverCapabilities `json:"capabilities"`
		Instructions      string             `json:"instructions,omitzero"`
	}{supportedVersions, e.capabilities(), e.instructions})}
}
