package proxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// An older upstream asks for input in the middle of a call, and waits. The rest of
// Beaver knows one way to ask: a round ends in a question, and the next brings the
// answer. So such a call is held here, still running, between the two.

const (
	maxHeldCalls = 1024
	heldKey      = "upstream"
)

// running is a request that the upstream is working on.
type running struct {
	*mcpclient.Exchange
	session *mcpclient.Session
	// cancel and detach are set when the request can outlive its round.
	cancel context.CancelFunc
	detach func() bool
}

// outlive returns a context that ends with ctx, unless the request is held by then.
func (r *running) outlive(ctx context.Context) context.Context {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.cancel, r.detach = cancel, context.AfterFunc(ctx, cancel)
	return life
}

func (r *running) close() {
	r.Close()
	r.release()
}

func (r *running) release() {
	if r.cancel != nil {
		r.detach()
		r.cancel()
	}
}

// heldID ties an answer to the caller and the request that it is for.
type heldID struct {
	state, caller, method, name string
	digest                      control.Digest
}

type heldCall struct {
	*running
	questionID []byte
	secrets    secret.Set
	expiry     *time.Timer
}

type heldCalls struct {
	mu    sync.Mutex
	calls map[heldID]*heldCall
}

func (x *exchange) heldID(state string) heldID {
	return heldID{state, x.call.Caller, x.method, x.name, control.DigestOf(x.call)}
}

// hold turns the upstream's request into a question, unless the caller could not answer it.
func (x *exchange) hold(r *running, request *mcpclient.Message) *call.Question {
	h := &x.upstream.held
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.cancel == nil || len(h.calls) >= maxHeldCalls || !x.call.Client.CanAnswer(request.Method, request.Params) || !r.detach() {
		return nil
	}
	if h.calls == nil {
		h.calls = map[heldID]*heldCall{}
	}
	id := x.heldID(rand.Text())
	h.calls[id] = &heldCall{r, bytes.Clone(request.ID), x.call.Secrets, time.AfterFunc(control.ConfirmationLifetime, func() {
		if held := h.take(id); held != nil {
			held.close()
		}
	})}
	question := call.NewQuestion(heldKey, request.Method, x.mask(request.Params), id.state)
	question.Held = true
	return question
}

// resume gives a held call its answer.
func (x *exchange) resume(ctx context.Context) (*running, error) {
	held := x.upstream.held.take(x.heldID(x.call.Answer.State))
	if held == nil {
		return nil, call.Failf(call.Refused, "no call is waiting for this answer: it has been answered, has expired, or was another call's")
	}
	held.detach = context.AfterFunc(ctx, held.cancel)
	x.call.Secrets.Merge(&held.secrets)
	if err := held.Answer(ctx, held.questionID, rawjson.Member(x.call.Answer.Responses, heldKey)); err != nil {
		held.close()
		return nil, call.Failf(call.UpstreamFailed, "the upstream could not be given the answer: %v", err)
	}
	return held.running, nil
}

func (h *heldCalls) take(id heldID) *heldCall {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.calls[id]
	if delete(h.calls, id); held != nil {
		held.expiry.Stop()
	}
	return held
}

func (h *heldCalls) abandonAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, held := range h.calls {
		held.expiry.Stop()
		held.close()
	}
	h.calls = nil
}
