package mcp

import (
	"bytes"
	"context"
	"time"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// subscription says which changes a client hears of.
type subscription struct {
	Tools     bool `json:"toolsListChanged,omitzero"`
	Prompts   bool `json:"promptsListChanged,omitzero"`
	Resources bool `json:"resourcesListChanged,omitzero"`
}

var everything = subscription{Tools: true, Prompts: true, Resources: true}

type subscriptionMeta struct {
	ID jsontext.Value `json:"io.modelcontextprotocol/subscriptionId,omitzero"`
}

type subscriptionParams struct {
	Meta          subscriptionMeta `json:"_meta,omitzero"`
	Notifications *subscription    `json:"notifications,omitzero"`
}

func notify(stream *wire.Stream, method string, params subscriptionParams) error {
	return stream.Event("message", encode(outgoing[subscriptionParams]{JSONRPC: "2.0", Method: "notifications/" + method, Params: params}))
}

// listen answers subscriptions/listen, when the stream ends.
func (h *Handler) listen(ctx context.Context, p *peer, m *message) response {
	wanted, meta := m.Params.Notifications, subscriptionMeta{m.ID}
	if wanted == nil {
		return failure(codeInvalidParams, "subscriptions/listen needs the notifications to listen for")
	}
	if notify(p.stream, "subscriptions/acknowledged", subscriptionParams{meta, wanted}) == nil {
		h.watch(ctx, p, *wanted, meta)
	}
	return response{meta: bytes.Join([][]byte{p.endpoint.serverMeta, membersOf(meta)}, []byte(","))}
}

// watch keeps a stream open, and tells it when a new revision changes a list. It
// returns when the client leaves, the server is removed or the worker drains.
func (h *Handler) watch(ctx context.Context, p *peer, wanted subscription, meta subscriptionMeta) {
	keepAlive := time.NewTicker(wire.KeepAlive)
	defer keepAlive.Stop()
	var err error
	for current := p.endpoint; err == nil; {
		select {
		case <-keepAlive.C:
			err = p.stream.Ping()
		case <-current.superseded:
			next := current.successor
			if next == nil {
				return
			}
			for _, list := range changedLists(current, next, wanted) {
				err = notify(p.stream, list+"/list_changed", subscriptionParams{Meta: meta})
			}
			// Holding on to the first revision would keep every later one in memory.
			current, p.endpoint = next, next
		case <-h.draining:
			return
		case <-ctx.Done():
			return
		}
	}
}

func changedLists(before, after *Endpoint, wanted subscription) (lists []string) {
	if wanted.Tools && !bytes.Equal(before.tools, after.tools) {
		lists = append(lists, "tools")
	}
	if wanted.Prompts && !bytes.Equal(before.prompts, after.prompts) {
		lists = append(lists, "prompts")
	}
	if wanted.Resources && !bytes.Equal(before.resources, after.resources) {
		lists = append(lists, "resources")
	}
	return lists
}
