package mcp

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// Roster is an agent's tools, which belong to other servers and can change at any time.
type Roster interface {
	// AppendTools adds their definitions to the array that dst has opened.
	AppendTools(ctx context.Context, dst []byte, modern bool) []byte
	// Offers reports whether Call would take the name.
	Offers(ctx context.Context, name string) bool
	// Call returns nil for a tool that the agent does not have.
	Call(context.Context, *pipeline.Request) *call.Result
	// Watch calls changed whenever the tools change from now on, until ctx ends.
	Watch(ctx context.Context, changed func())
}

// Offers reports whether a tool can be called by that name.
func (e *Endpoint) Offers(ctx context.Context, name string) bool {
	return e.Tool(name) != nil || e.roster != nil && e.roster.Offers(ctx, name)
}

// Definitions returns the server's tools, at one address for as long as they stay the same.
func (e *Endpoint) Definitions(ctx context.Context) (*call.Arguments, error) {
	if e.Proxies == nil {
		return &e.ownTools, nil
	}
	merged, err := e.merge(ctx)
	if err != nil {
		return nil, err
	}
	return &merged.all, nil
}

// CallWithin is Call for a request that an agent's endpoint has already begun.
func (e *Endpoint) CallWithin(ctx context.Context, request *pipeline.Request) *call.Result {
	return e.run(ctx, (*pipeline.Server).Call, request)
}

// runPatiently is run, but a call that is held waits a while, and goes on if it can.
func (h *Handler) runPatiently(ctx context.Context, e *Endpoint, enter entry, request *pipeline.Request) *call.Result {
	result := e.run(ctx, enter, request)
	for range 2 { // For a sign-in, and then for an approval.
		hold := result.Hold()
		if hold == nil || !h.outwait(ctx, hold) {
			break
		}
		again := *request
		if again.Awaited = hold.Approval; again.Awaited != "" {
			again.Answer = call.Answer{}
		}
		result = e.latest().run(ctx, enter, &again)
	}
	return result
}

// outwait reports whether a held call can go on.
func (h *Handler) outwait(ctx context.Context, hold *call.Hold) bool {
	ctx, cancel := h.untilDraining(ctx)
	defer cancel()
	return hold.Await(ctx)
}
