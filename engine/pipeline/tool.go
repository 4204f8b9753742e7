package pipeline

import (
	"context"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Request is a call as a transport received it.
type Request struct {
	Tool string
	// Arguments is unchecked JSON.
	Arguments []byte
	Header    http.Header
	// Caller identifies who authenticated, or is empty.
	Caller string
	Answer control.Answer
}

// Tool is one tool of a Server. A control that its policy does not use is nil.
type Tool struct {
	server   *Server
	name     string
	controls *beaverv1.Controls
	input    *schema.Validator

	// A tool has either a fixed result, or a backend and a shaper.
	fixed   *call.Result
	backend call.Backend
	shaper  *shape.Shaper

	confirmation *control.Confirmation
	cache        *control.Cache
	bucket       control.Bucket
}

// run is the pipeline. Everything that can refuse a call by looking at it comes
// first, so that a doomed call asks nobody and spends nothing.
func (t *Tool) run(ctx context.Context, request *Request) (*call.Result, error) {
	if t.fixed != nil && t.fixed.Failure != nil {
		return t.fixed, nil
	}
	arguments, err := t.input.Arguments(request.Arguments)
	if err != nil || t.fixed != nil {
		return t.fixed, err
	}
	if err := control.RejectEmpty(t.controls.GetNonEmptyArguments(), arguments); err != nil {
		return nil, err
	}
	if err := control.Restrictions(t.controls.GetRestrictions()).Check(arguments); err != nil {
		return nil, err
	}
	c := &call.Call{Arguments: arguments}
	if c.Forwarded, err = control.Forward(t.controls.GetForwardedHeaders(), request.Header); err != nil {
		return nil, err
	}
	if err := control.Pin(ctx, t.controls.GetPins(), t.server.providers, c); err != nil {
		return nil, err
	}
	exchange, err := t.backend.Plan(c)
	if err != nil {
		return nil, err
	}
	if t.confirmation != nil {
		question, err := t.confirmation.Check(ctx, request.Caller, control.DigestOf(c), arguments, request.Answer)
		if question != nil || err != nil {
			return &call.Result{Question: question}, err
		}
	}
	if t.cache != nil {
		return t.cache.Get(ctx, control.DigestOf(c), func() (*call.Result, error) { return t.perform(ctx, c, exchange) })
	}
	return t.perform(ctx, c, exchange)
}

// perform is the part of the pipeline that reaches the upstream.
func (t *Tool) perform(ctx context.Context, c *call.Call, exchange call.Exchange) (result *call.Result, err error) {
	if t.bucket != nil {
		if err := control.Wait(ctx, t.bucket); err != nil {
			return nil, err
		}
	}
	claim, err := t.server.runtime.budget.Admit(ctx)
	if err != nil {
		return nil, call.Failf(call.Overloaded, "the call was not sent, because %v; try again shortly", err)
	}
	defer func() {
		if result == nil {
			claim.Release()
		}
	}()
	reply, err := exchange.Perform(ctx, claim)
	if err != nil {
		return nil, err
	}
	if result, err = t.shaper.Result(ctx, c, reply); err != nil {
		return nil, err
	}
	result.Claim = claim
	return result, nil
}
