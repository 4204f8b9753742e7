package pipeline

import (
	"context"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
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
	Client call.Client
	Answer call.Answer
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
	// proxied is the backend again, when the tool's schema is its upstream's.
	proxied *proxy.Tool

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
	c, shown, err := t.check(ctx, request)
	if err != nil || t.fixed != nil {
		return t.fixed, err
	}
	exchange, err := t.backend.Plan(c)
	switch {
	case err != nil:
		return nil, err
	case t.confirmation != nil:
		return t.confirm(ctx, c, shown, exchange)
	case t.cache != nil:
		return t.cache.Get(ctx, control.DigestOf(c), func() (*call.Result, error) { return t.perform(ctx, c, exchange) })
	}
	return t.perform(ctx, c, exchange)
}

// check holds a request to the tool's rules. shown are its arguments without the pinned ones.
func (t *Tool) check(ctx context.Context, request *Request) (c *call.Call, shown call.Arguments, err error) {
	input, restrictions := t.input, control.Restrictions(t.controls.GetRestrictions())
	var contract *proxy.Contract
	if t.proxied != nil {
		if contract, err = t.proxied.Contract(ctx); err != nil {
			return nil, nil, err
		}
		input = contract.Input
	}
	if shown, err = input.Arguments(request.Arguments); err != nil {
		return nil, nil, err
	}
	if err := control.RejectEmpty(t.controls.GetNonEmptyArguments(), shown); err != nil {
		return nil, nil, err
	}
	c = &call.Call{Caller: request.Caller, Client: request.Client, Answer: request.Answer, Arguments: shown}
	if c.Forwarded, err = control.Forward(t.controls.GetForwardedHeaders(), request.Header); err != nil {
		return nil, nil, err
	}
	if err := control.Pin(ctx, t.controls.GetPins(), t.server.providers, c); err != nil {
		return nil, nil, err
	}
	if contract != nil {
		restrictions = contract.Restrictions(c.Arguments)
	}
	return c, shown, restrictions.Check(c.Arguments)
}

func (t *Tool) confirm(ctx context.Context, c *call.Call, shown call.Arguments, exchange call.Exchange) (*call.Result, error) {
	if question, err := t.confirmation.Check(ctx, c, shown); question != nil || err != nil {
		return &call.Result{Question: question}, err
	}
	result, err := t.perform(ctx, c, exchange)
	if err == nil && result.Question != nil {
		t.confirmation.Carry(c, result.Question)
	}
	return result, err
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
	if result = reply.Result; result == nil {
		if result, err = t.shaper.Result(ctx, c, reply); err != nil {
			return nil, err
		}
	}
	result.Claim = claim
	return result, nil
}
