package telemetry

import (
	"context"
	"errors"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

func (m *monitor) Watch(exchange call.Exchange, attempt pipeline.Attempt) call.Exchange {
	return &watched{m, exchange, attempt}
}

// watched is an exchange that has a client span.
type watched struct {
	*monitor
	exchange call.Exchange
	pipeline.Attempt
}

func (w *watched) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	name, known, isMCP := w.describe()
	ctx, timed := w.begin(ctx, name, trace.SpanKindClient, known)
	durations := w.performed
	if isMCP {
		durations = w.proxied
		if w.tracer != nil {
			w.Call.Client.Trace = w.metaOf(ctx)
		}
	}
	reply, err := w.exchange.Perform(ctx, claim)
	timed.end(ctx, durations, errorTypeOf(ctx, reply, err))
	return reply, err
}

func (w *watched) describe() (name string, _ labels, isMCP bool) {
	kind := unknown
	switch tool := w.Tool; {
	case tool == nil:
		return w.Name, mcpLabels(w.Server, w.Name, ""), true
	case tool.GetMcp() != nil:
		return spanName(methodCall, w.Name), mcpLabels(w.Server, methodCall, w.Name), true
	case tool.GetHttp() != nil:
		method := tool.GetHttp().GetMethod()
		return method, w.labelsOf("http").with(keyHTTPMethod, method), false
	case tool.GetSql() != nil:
		kind = "postgresql"
	case tool.GetSsm() != nil:
		kind = "ssm"
	case tool.GetS3() != nil:
		kind = "s3"
	}
	return kind, w.labelsOf(kind), false
}

func (w *watched) labelsOf(kind string) labels {
	return make(labels, 0, 5).with(keyServer, w.Server).with(keyTool, w.Name).with(keyUpstream, kind)
}

// metaOf returns the members of _meta that make the upstream's span a child of ours.
func (m *monitor) metaOf(ctx context.Context) (members call.Arguments) {
	carrier := propagation.MapCarrier{}
	m.propagator.Inject(ctx, carrier)
	for name, value := range carrier {
		members = members.With(name, rawjson.String(value))
	}
	return members
}

// errorTypeOf never gives an upstream's own code, since there could be any number of those.
func errorTypeOf(ctx context.Context, reply *call.Reply, err error) string {
	failure, explained := errors.AsType[*call.Failure](err)
	switch {
	case err == nil && reply.Result != nil && reply.Result.Failure != nil:
		return "tool_error"
	case err == nil:
		return ""
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return outcomes[call.TimedOut]
	case ctx.Err() != nil:
		return outcomes[call.Cancelled]
	case explained:
		return outcomeOf(failure)
	}
	return outcomes[call.Internal]
}

func (m *monitor) Transport(next http.RoundTripper) http.RoundTripper {
	if m.tracer == nil {
		return next
	}
	return tracingTransport{next, m.propagator}
}

type tracingTransport struct {
	next       http.RoundTripper
	propagator propagation.TextMapPropagator
}

func (t tracingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	span := trace.SpanFromContext(request.Context())
	if !span.SpanContext().IsValid() {
		return t.next.RoundTrip(request)
	}
	traced := *request
	traced.Header = request.Header.Clone()
	t.propagator.Inject(request.Context(), propagation.HeaderCarrier(traced.Header))
	response, err := t.next.RoundTrip(&traced)
	if err == nil {
		span.SetAttributes(keyHTTPStatus.Int(response.StatusCode))
	}
	return response, err
}
