package control

import (
	"context"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// Timeout bounds a call, or one attempt at its exchange. Zero is no bound.
type Timeout time.Duration

// Bound returns a context that ends when the time is up.
func (t Timeout) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if t <= 0 {
		return ctx, func() {}
	}
	d := &deadline{parent: ctx, at: time.Now().Add(time.Duration(t))}
	return d, d.end
}

// Perform performs the exchange, and cancels it when its time is up.
func (t Timeout) Perform(ctx context.Context, exchange call.Exchange, claim *buffer.Claim) (*call.Reply, error) {
	bounded, cancel := t.Bound(ctx)
	defer cancel()
	reply, err := exchange.Perform(bounded, claim)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return nil, call.Failf(call.TimedOut, "the request was cancelled at its time limit of %v; the upstream may still have acted",
			time.Duration(t)).After(new(call.Setback))
	}
	return reply, err
}
