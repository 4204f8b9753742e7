package pipeline

import (
	"context"
	"errors"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
)

// perform is the part of the pipeline that reaches the upstream. A call counts
// once towards the circuit breaker, however often it is sent.
func (t *Tool) perform(ctx context.Context, c *call.Call, exchange call.Exchange) (result *call.Result, err error) {
	health := control.Unknown
	if t.breaker != nil {
		trial, err := t.breaker.Admit()
		if err != nil {
			return nil, err
		}
		defer func() { t.breaker.Record(trial, health) }()
	}
	t.server.maskSecrets(ctx, c)
	for count := 1; ; count++ {
		result, err = t.attempt(ctx, c, exchange, &health)
		if err == nil || !(control.Retry{Retry: t.controls.GetRetry()}).Again(ctx, count, err) {
			return result, err
		}
	}
}

// attempt sends the request once. If it gets that far, it sets health.
func (t *Tool) attempt(ctx context.Context, c *call.Call, exchange call.Exchange, health *control.Health) (result *call.Result, err error) {
	if t.bucket != nil {
		if err := control.Wait(ctx, t.bucket); err != nil {
			return nil, err
		}
	}
	claim, err := t.admit(ctx, c)
	if err != nil {
		return nil, call.Failf(call.Overloaded, "the call was not sent, because %v; try again shortly", err)
	}
	defer func() {
		if result == nil {
			claim.Release()
		}
	}()
	reply, err := t.timeout.Perform(ctx, t.watched(c, exchange), claim)
	c.Sent = c.Sent || !unsent(err)
	if *health = t.healthOf(ctx, err); err != nil {
		return nil, t.shaper.Failure(c, err)
	}
	if result = reply.Result; result == nil {
		if result, err = t.shaper.Result(ctx, c, reply); err != nil {
			return nil, err
		}
	}
	result.Claim = claim
	return result, nil
}

// admit finds room for the reply within the shares of its server, upstream and caller, so
// that none of them starves its neighbours. The servers that one owner added share too.
func (t *Tool) admit(ctx context.Context, c *call.Call) (*buffer.Claim, error) {
	server := t.server.Name
	return t.server.runtime.budget.Admit(ctx, string(agent.OwnerOf(server)), server, t.upstream, c.Owner, c.Caller)
}

func (t *Tool) healthOf(ctx context.Context, err error) control.Health {
	if err == nil {
		return control.Healthy
	}
	failure, known := errors.AsType[*call.Failure](err)
	if t.terse && known && ctx.Err() == nil {
		// An MCP server that answers at all gives its error a code.
		if failure.Kind == call.Unavailable || t.proxied != nil && failure.Kind == call.UpstreamFailed && failure.Code == 0 {
			return control.Failing
		}
	}
	return control.HealthOf(ctx, err)
}

func unsent(err error) bool {
	if err == nil {
		return false
	}
	_, down := errors.AsType[*proxy.DownError](err)
	setback := call.SetbackOf(err)
	return down || setback != nil && setback.Unsent
}
