package mcp

import (
	"bytes"
	"context"
	"time"

	"github.com/goccy/go-json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// subscription says which changes a client hears of.
type subscription struct {
	Tools     bool `json:"toolsListChanged,omitzero"`
	Prompts   bool `json:"promptsListChanged,omitzero"`
	Resources bool `json:"resourcesListChanged,omitzero"`
	// URIs are those of the resources whose updates it hears of.
	URIs []string `json:"resourceSubscriptions,omitempty"`
}

var everything = subscription{Tools: true, Prompts: true, Resources: true}

type subscriptionMeta struct {
	ID jsontext.Value `json:"io.modelcontextprotocol/subscriptionId,omitzero"`
}

type subscriptionParams struct {
	Meta          subscriptionMeta `json:"_meta,omitzero"`
	Notifications *subscription    `json:"notifications,omitzero"`
	URI           string           `json:"uri,omitzero"`
}

func notify(stream stream, method string, params subscriptionParams) error {
	return stream.Event("message", wire.Encoded(encode(outgoing[subscriptionParams]{JSONRPC: "2.0", Method: "notifications/" + method, Params: params})))
}

// listen answers subscriptions/listen, when the stream ends.
func (h *Handler) listen(ctx context.Context, p *peer, m *message) response {
	wanted, meta := m.Params.Notifications, subscriptionMeta{m.ID}
	if wanted == nil {
		return failure(codeInvalidParams, "subscriptions/listen needs the notifications to listen for")
	}
	p.interests = p.endpoint.granted(ctx, wanted.URIs)
	wanted.URIs, _ = p.interests.current()
	h.watch(ctx, p, *wanted, meta, func() error {
		return notify(p.stream, "subscriptions/acknowledged", subscriptionParams{Meta: meta, Notifications: wanted})
	})
	return response{meta: bytes.Join([][]byte{p.endpoint.serverMeta, membersOf(meta)}, []byte(","))}
}

// watch keeps a stream open, and tells it when a list or a resource changes. It calls open once
// no change can be missed, and returns when the client leaves, the server is removed
// or the worker drains.
func (h *Handler) watch(ctx context.Context, p *peer, wanted subscription, meta subscriptionMeta, open func() error) {
	keepAlive := time.NewTicker(wire.KeepAlive)
	defer keepAlive.Stop()
	upstreamChanges, stop := p.endpoint.watchUpstreams(ctx)
	defer func() { stop() }()
	var updated updates
	uris, subscribed := p.interests.current()
	updated.follow(p.endpoint, uris)
	defer updated.follow(nil, nil)
	err := open()
	tell := func(list string) {
		if list == "tools" && wanted.Tools || list == "prompts" && wanted.Prompts || list == "resources" && wanted.Resources {
			err = notify(p.stream, list+"/list_changed", subscriptionParams{Meta: meta})
		}
	}
	for err == nil {
		select {
		case <-keepAlive.C:
			err = p.stream.Ping()
		case list := <-upstreamChanges:
			tell(list)
		case <-subscribed:
			uris, subscribed = p.interests.current()
			updated.follow(p.endpoint, uris)
		case <-updated.wake:
			for _, uri := range updated.take() {
				err = notify(p.stream, "resources/updated", subscriptionParams{Meta: meta, URI: uri})
			}
		case <-p.endpoint.superseded:
			before, after := p.endpoint, p.endpoint.successor
			if stop(); after == nil {
				return
			}
			p.endpoint = after // Holding on to the first revision would keep every later one in memory.
			upstreamChanges, stop = after.watchUpstreams(ctx)
			updated.move(after, uris)
			for _, list := range before.changed() {
				tell(list)
			}
		case <-h.draining:
			return
		case <-ctx.Done():
			return
		}
	}
}

// watchUpstreams returns a channel of the lists that change behind a proxy.
func (e *Endpoint) watchUpstreams(ctx context.Context) (_ <-chan string, stop func()) {
	if !e.relaysCalls() {
		return nil, func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	changes := make(chan string)
	for _, allowlist := range e.Proxies {
		allowlist.Watch(ctx, changes)
	}
	if e.roster != nil {
		e.roster.Watch(ctx, func() {
			select {
			case changes <- "tools":
			case <-ctx.Done():
			}
		})
	}
	return changes, stop
}

func changedLists(before, after *Endpoint) (lists []string) {
	// What a proxy lists is not known ahead, so any change of policy may have changed it.
	unknown := (before.Proxies != nil || after.Proxies != nil) && !proto.Equal(before.Policy, after.Policy)
	if unknown || !bytes.Equal(before.tools, after.tools) {
		lists = append(lists, "tools")
	}
	if unknown || !bytes.Equal(before.prompts, after.prompts) {
		lists = append(lists, "prompts")
	}
	if unknown || !bytes.Equal(before.resources, after.resources) || !bytes.Equal(before.resourceTemplates, after.resourceTemplates) {
		lists = append(lists, "resources")
	}
	return lists
}
