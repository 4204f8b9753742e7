package mcp

import (
	"context"
	"strings"
	"time"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// maxRounds is how often one call may ask an older client for input.
	maxRounds = 10
	// heldPrefix starts the state of a call that waits on one worker. That worker's id follows.
	heldPrefix = "mcp-beaver/held "
)

// splitState returns the id of the worker that holds the call, if one does, and the pipeline's state.
func splitState(state string) (holder, inner string) {
	rest, held := strings.CutPrefix(state, heldPrefix)
	if !held {
		return "", state
	}
	holder, inner, _ = strings.Cut(rest, " ")
	return holder, inner
}

// entry is a way into the pipeline.
type entry func(*pipeline.Server, context.Context, *pipeline.Request) *call.Result

// converse runs the pipeline, which knows one way to ask for input: it returns a
// question, and is called again with the answer. A modern client makes that second
// call itself. For an older one, it is made here.
func (h *Handler) converse(ctx context.Context, p *peer, in *params, enter entry, name string, arguments []byte) *call.Result {
	request := pipeline.Request{Tool: name, Arguments: arguments, Header: p.header, Caller: p.caller, Client: p.client(&in.Meta)}
	if p.modern {
		_, request.Answer.State = splitState(in.RequestState)
		request.Answer.Responses = in.InputResponses
	}
	result := h.runPatiently(ctx, p.endpoint, enter, &request)
	for round, answered := 0, true; result.Question != nil && !p.modern; round++ {
		question := result.Question
		if result.Release(); !answered || round == maxRounds {
			return &call.Result{Failure: call.Failf(call.NeedsConfirmation, "the call needs input that this client did not give")}
		}
		request.Answer.State = question.State
		request.Answer.Responses, answered = h.askAll(ctx, p, &request.Client, question)
		// The policy may have changed while a person thought about it.
		result = h.runPatiently(ctx, p.endpoint.latest(), enter, &request)
	}
	return result
}

// inputRequired asks a modern client, which will repeat the call with the answer.
func (h *Handler) inputRequired(result *call.Result) response {
	defer result.Release()
	question, state := result.Question, result.Question.State
	if question.Held && h.relay != (Alone{}) {
		state = heldPrefix + h.relay.NewID() + " " + state
	}
	return response{asks: true, result: membersOf(struct {
		InputRequests jsontext.Value `json:"inputRequests,omitzero"`
		RequestState  string         `json:"requestState,omitzero"`
	}{question.Requests, state})}
}

// askAll puts each of a question's requests to an older client, over its open stream.
func (h *Handler) askAll(ctx context.Context, p *peer, client *call.Client, question *call.Question) (_ []byte, all bool) {
	var responses call.Arguments
	for _, request := range call.MembersOf(question.Requests) {
		method, params := rawjson.Text(rawjson.Member(request.JSON, "method")), rawjson.Member(request.JSON, "params")
		var answer []byte
		if client.CanAnswer(method, params) {
			answer = h.ask(ctx, p, method, legacyRequest(method, params))
		}
		if answer == nil {
			return responses.AppendObject(nil), false
		}
		responses = responses.With(request.Name, answer)
	}
	return responses.AppendObject(nil), true
}

// ask returns the client's result, or nil if it gives none.
func (h *Handler) ask(ctx context.Context, p *peer, method string, params jsontext.Value) []byte {
	id, answer := h.relay.NewID(), make(chan []byte, 1)
	defer h.questions.add(p.scope(rawjson.String(id)), answer)()
	err := p.send(outgoing[jsontext.Value]{"2.0", id, method, params})
	for expired := time.After(control.ConfirmationLifetime); err == nil; {
		select {
		case result := <-answer:
			return result
		case <-time.After(wire.KeepAlive):
			err = p.stream.Ping()
		case <-expired:
			return nil
		case <-h.draining:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// deliver hands a client's response to the call that waits for it.
func (h *Handler) deliver(p *peer, m *message) *rpcError {
	answer, waiting := h.questions.get(p.scope(m.ID))
	if !waiting {
		return errorf(codeInvalidRequest, "nothing is waiting for that response")
	}
	if m.Error != nil {
		m.Result = nil
	}
	select {
	case answer <- m.Result:
	default:
	}
	return nil
}
