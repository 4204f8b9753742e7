package pipeline

import (
	"context"
	"net/http"
	"slices"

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
	// Mandate is nil unless an agent calls.
	Mandate *Mandate
	// Awaited is the approval that the call was held for, and has waited for. No client can set it.
	Awaited string

	// choices are the arguments that picked a group's member.
	choices call.Arguments
}

func (r *Request) withChoices(arguments call.Arguments) call.Arguments {
	if r.choices == nil {
		return arguments
	}
	return slices.Concat(r.choices, arguments)
}

// Tool is one tool of a Server. A control that its policy does not use is nil.
type Tool struct {
	server     *Server
	name       string
	definition *beaverv1.Tool
	controls   *beaverv1.Controls
	input      *schema.Validator

	// A group only hands each call to one of its members.
	group   *beaverv1.Group
	members map[string]*Tool

	// Any other tool has either a fixed result, or a backend and a shaper.
	fixed   *call.Result
	backend call.Backend
	shaper  *shape.Shaper
	// upstream is set if the server has several.
	upstream string
	// proxied is the backend again, when the tool's schema is its upstream's.
	proxied *proxy.Tool

	confirmation *control.Confirmation
	cache        *control.Cache
	bucket       control.Bucket
	breaker      *control.Breaker
	timeout      control.Timeout
	// terse is set for a backend whose failures have no call.Setback.
	terse bool
}

// run is the pipeline. Everything that can refuse a call by looking at it comes
// first, so that a doomed call asks nobody and spends nothing.
func (t *Tool) run(ctx context.Context, request *Request) (*call.Result, error) {
	if t.fixed != nil && t.fixed.Failure != nil {
		return t.fixed, nil //nolint:nilerr // A withheld tool's refusal is its result.
	}
	c, shown, err := t.check(ctx, request)
	if err != nil {
		return nil, err
	}
	var exchange call.Exchange
	if t.fixed == nil {
		if exchange, err = t.plan(c); err != nil {
			return nil, err
		}
	}
	verdict, err := request.judge(c)
	if err != nil {
		return nil, err
	}
	if ctx, err = t.actAsOwner(ctx, request.Mandate, c); err != nil {
		return nil, err
	}
	admitted, question, err := t.authorize(ctx, request, c, shown, verdict)
	if question != nil || err != nil {
		return &call.Result{Question: question}, err
	}
	result, err := t.fetch(ctx, c, exchange)
	if err == nil && result.Question != nil && (t.confirmation != nil || request.Mandate != nil) {
		t.seal().Carry(c, result.Question)
	}
	if admitted == nil && request.Mandate == nil {
		return result, err
	}
	return t.settle(ctx, request.Mandate, c, admitted, result, err)
}

func (t *Tool) fetch(ctx context.Context, c *call.Call, exchange call.Exchange) (*call.Result, error) {
	switch {
	case t.fixed != nil:
		return t.fixed, nil
	case t.cache != nil && t.confirmation == nil:
		return t.cache.Get(ctx, control.DigestOf(c), func() (*call.Result, error) { return t.perform(ctx, c, exchange) })
	}
	return t.perform(ctx, c, exchange)
}

// check holds a request to the tool's rules. shown are its arguments without the pinned ones.
func (t *Tool) check(ctx context.Context, request *Request) (c *call.Call, shown call.Arguments, err error) {
	input, restrictions := t.input, control.Restrictions(t.controls.GetRestrictions())
	var contract *proxy.Contract
	if t.proxied != nil {
		bounded, cancel := t.timeout.Bound(ctx)
		defer cancel()
		if contract, err = t.proxied.Contract(bounded); err != nil {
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
	c = &call.Call{Caller: request.Caller, Owner: request.Mandate.owner(), Client: request.Client, Answer: request.Answer, Arguments: shown}
	if c.Forwarded, err = control.Forward(t.controls.GetForwardedHeaders(), request.Header); err != nil {
		return nil, nil, err
	}
	if err := control.Pin(ctx, t.controls.GetPins(), t.server.providers, c); err != nil {
		return nil, nil, err
	}
	if contract != nil {
		if err := contract.CheckMirrors(request.Client.Mirrors, shown); err != nil {
			return nil, nil, err
		}
		restrictions = contract.Restrictions(c.Arguments)
	}
	return c, shown, restrictions.Check(c.Arguments)
}

// plan leaves the generated arguments out of the call afterwards. They differ
// every time, so neither a confirmation nor a cache could know the call again.
func (t *Tool) plan(c *call.Call) (call.Exchange, error) {
	given := len(c.Arguments)
	control.Generate(t.controls.GetGeneratedArguments(), c)
	exchange, err := t.backend.Plan(c)
	c.Arguments = c.Arguments[:given]
	return exchange, err
}
