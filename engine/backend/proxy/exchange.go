package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
)

// exchange is one round of a request that is passed on.
type exchange struct {
	upstream *Upstream
	call     *call.Call
	method   string
	// name is the tool's or the prompt's, or the resource's URI.
	name   string
	params call.Arguments
	// tool is nil for a request that is not a tool call.
	tool *Tool
}

// Describe gives the request as it would go out.
func (x *exchange) Describe() string {
	return x.method + " " + x.call.Secrets.MaskError(string(x.params.AppendObject(nil)), 1<<20)
}

// Perform sends the request again only if the upstream says that it was not run.
func (x *exchange) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	running, err := x.begin(ctx)
	if errors.Is(err, mcpclient.ErrNotRun) && ctx.Err() == nil {
		running, err = x.begin(ctx)
	}
	var result *call.Result
	if err == nil {
		result, err = x.follow(ctx, claim, running)
	}
	switch _, explained := errors.AsType[*call.Failure](err); {
	case err == nil || explained:
	case errors.Is(err, mcpclient.ErrNotRun):
		err = call.Failf(call.Unavailable, "the upstream cannot be used: %s", x.explain(err.Error()))
	default:
		err = x.lost(err)
	}
	return &call.Reply{Result: result}, err
}

func (x *exchange) lost(cause error) error {
	return call.Failf(call.UpstreamFailed, "the upstream gave no result, and may still have acted: %s", x.explain(cause.Error()))
}

func (x *exchange) explain(words string) string {
	return x.call.Secrets.MaskError(words, shape.MaxExplanation)
}

// begin sends the request, or the answer that it has been waiting for.
func (x *exchange) begin(ctx context.Context) (*running, error) {
	state, err := x.upstream.connected(ctx)
	if err != nil {
		return nil, err
	}
	client, answer := &x.call.Client, x.call.Answer
	request := &mcpclient.Request{
		Method: x.method, Params: x.params, Meta: client.Trace, Secrets: &x.call.Secrets,
		Capabilities: relayable(client.Capabilities), LogLevel: client.LogLevel, Progress: client.ProgressToken != nil && client.Notify != nil,
	}
	if x.tool != nil {
		if err := x.tool.admit(state, request, x.call.Arguments); err != nil {
			return nil, err
		}
	}
	r := new(running)
	switch {
	case state.Session.Modern():
		request.Params = withAnswer(request.Params, answer)
	case answer.State != "":
		return x.resume(ctx)
	case client.Capabilities != nil:
		ctx = r.outlive(ctx)
	}
	if r.Exchange, err = state.Session.Start(ctx, request); err != nil {
		r.release()
		x.suspect(ctx, state.Session, err)
		return nil, err
	}
	r.session = state.Session
	return r, nil
}

// relayable leaves out a caller's extensions, but for MCP Apps. The others, such as
// tasks, need methods that are not relayed, so the upstream must not count on them.
func relayable(capabilities []byte) []byte {
	if len(capabilities) <= len("{}") {
		return capabilities
	}
	extensions := call.MembersOf(rawjson.Member(capabilities, "extensions"))
	if extensions == nil {
		return capabilities
	}
	extensions = slices.DeleteFunc(extensions, func(e call.Argument) bool { return e.Name != "io.modelcontextprotocol/ui" })
	return call.MembersOf(capabilities).With("extensions", extensions.AppendObject(nil)).AppendObject(nil)
}

func withAnswer(params call.Arguments, answer call.Answer) call.Arguments {
	if answer.State != "" {
		params = append(slices.Clip(params), call.Argument{Name: "requestState", JSON: rawjson.String(answer.State)})
	}
	if answer.Responses != nil {
		params = append(slices.Clip(params), call.Argument{Name: "inputResponses", JSON: answer.Responses})
	}
	return params
}

// aboutTheCall are the statuses that no restart explains. Any other may be a load
// balancer's, or come from a new version of the server.
var aboutTheCall = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests}

// suspect has the upstream listed again after a failure that a restart would explain.
func (x *exchange) suspect(ctx context.Context, session *mcpclient.Session, err error) {
	status, answered := errors.AsType[*mcpclient.StatusError](err)
	refused := answered && slices.Contains(aboutTheCall, status.Code)
	_, tooLarge := errors.AsType[*mcpclient.TooLargeError](err)
	switch {
	case x.upstream.Peek().Session != session:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		x.upstream.Overdue()
	case ctx.Err() == nil && !refused && !tooLarge:
		x.upstream.Doubt()
	}
}

// follow relays what the upstream sends, until it responds or asks something.
func (x *exchange) follow(ctx context.Context, claim *buffer.Claim, r *running) (result *call.Result, _ error) {
	defer func() {
		if result == nil || result.Question == nil || !result.Question.Held {
			r.close()
		}
	}()
	for {
		m, err := r.Next(ctx, claim)
		switch {
		case err != nil:
			x.suspect(ctx, r.session, err)
			return nil, x.lost(err)
		case m.Error != nil:
			return nil, x.refusal(m.Error)
		case m.IsResponse():
			return x.result(m.Result), nil
		case m.ID == nil:
			x.notify(m)
			continue
		}
		if question := x.hold(r, m); question != nil {
			return &call.Result{Question: question}, nil
		}
		if err := r.Answer(ctx, m.ID, nil); err != nil {
			return nil, x.lost(err)
		}
	}
}

func (x *exchange) refusal(e *mcpclient.Error) error {
	message := x.explain(e.Message)
	if x.tool != nil {
		message = fmt.Sprintf("the upstream refused the call (error %d): %s", e.Code, message)
	}
	return &call.Failure{Kind: call.UpstreamFailed, Message: message, Code: e.Code, Data: x.mask(e.Data)}
}
