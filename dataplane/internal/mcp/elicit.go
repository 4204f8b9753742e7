package mcp

import (
	"context"
	"time"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// confirmKey names our question among a result's input requests.
const confirmKey = "mcp-beaver/confirm"

const methodElicit = "elicitation/create"

type elicitation struct {
	Message         string         `json:"message"`
	RequestedSchema jsontext.Value `json:"requestedSchema"`
}

func yesOrNo(question *call.Question) elicitation {
	return elicitation{question.Message, jsontext.Value(`{"type":"object","properties":{}}`)}
}

// accepts reads the result of an elicitation.
func accepts(answer []byte) bool {
	return rawjson.Text(rawjson.Member(answer, "action")) == "accept"
}

// inputRequired asks a modern client, which will repeat the call with the answer.
func inputRequired(question *call.Question) response {
	type inputRequest struct {
		Method string      `json:"method"`
		Params elicitation `json:"params"`
	}
	return response{asks: true, result: membersOf(struct {
		InputRequests map[string]inputRequest `json:"inputRequests"`
		RequestState  string                  `json:"requestState"`
	}{map[string]inputRequest{confirmKey: {methodElicit, yesOrNo(question)}}, question.State})}
}

// elicit asks an older client over its open stream. Anything but a yes is a no.
func (h *Handler) elicit(ctx context.Context, p *peer, question *call.Question) bool {
	id, answer := h.relay.NewID(), make(chan bool, 1)
	defer h.questions.add(p.scope(rawjson.String(id)), answer)()
	err := p.stream.Event("message", encode(outgoing[elicitation]{"2.0", id, methodElicit, yesOrNo(question)}))
	for expired := time.After(control.ConfirmationLifetime); err == nil; {
		select {
		case accepted := <-answer:
			return accepted
		case <-time.After(wire.KeepAlive):
			err = p.stream.Ping()
		case <-expired:
			return false
		case <-h.draining:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// deliver hands a client's response to the call that waits for it.
func (h *Handler) deliver(p *peer, m *message) *rpcError {
	answer, waiting := h.questions.get(p.scope(m.ID))
	if !waiting {
		return errorf(codeInvalidRequest, "nothing on this worker is waiting for that response")
	}
	select {
	case answer <- m.Error == nil && accepts(m.Result):
	default:
	}
	return nil
}
