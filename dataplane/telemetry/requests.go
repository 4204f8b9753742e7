package telemetry

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// The MCP conventions are not stable yet, so the SDK has no constants for them.
const (
	keyMethod          = attribute.Key("mcp.method.name")
	keyProtocolVersion = attribute.Key("mcp.protocol.version")
	keyOperation       = attribute.Key("gen_ai.operation.name")
	keyTool            = attribute.Key("gen_ai.tool.name")
	keyPrompt          = attribute.Key("gen_ai.prompt.name")
	keyErrorType       = attribute.Key("error.type")
	keyCode            = attribute.Key("rpc.response.status_code")
	keyHTTPMethod      = attribute.Key("http.request.method")
	keyHTTPStatus      = attribute.Key("http.response.status_code")
	keyServer          = attribute.Key("beaver.server")
	keyOutcome         = attribute.Key("beaver.outcome")
	keyUpstream        = attribute.Key("beaver.upstream.kind")

	methodCall = "tools/call"
	// unknown is the conventions' word for a value outside a fixed set.
	unknown = "_OTHER"
)

var outcomes = map[call.Kind]string{
	call.BadArguments:      "bad_arguments",
	call.Refused:           "refused",
	call.NeedsConfirmation: "unconfirmed",
	call.RateLimited:       "rate_limited",
	call.UpstreamFailed:    "upstream_failed",
	call.Unavailable:       "unavailable",
	call.Overloaded:        "overloaded",
	call.TimedOut:          "timed_out",
	call.Cancelled:         "cancelled",
	call.Internal:          "internal",
}

func outcomeOf(failure *call.Failure) string { return cmp.Or(outcomes[failure.Kind], unknown) }

// labels are the attributes of both a span and its measurement.
type labels []attribute.KeyValue

// with leaves out an empty value.
func (l labels) with(key attribute.Key, value string) labels {
	if value == "" {
		return l
	}
	return append(l, key.String(value))
}

func mcpLabels(server, method, tool string) labels {
	l := make(labels, 0, 8).with(keyServer, server).with(keyMethod, method).with(keyTool, tool)
	if method == methodCall {
		return l.with(keyOperation, "execute_tool")
	}
	return l
}

func spanName(method, target string) string {
	if target == "" {
		return method
	}
	return method + " " + target
}

func (m *monitor) Begin(ctx context.Context, o pipeline.Operation) (context.Context, func(pipeline.Ending)) {
	if m.tracer != nil {
		// The message's own context wins: a header may be that of a whole stream or batch.
		ctx = m.propagator.Extract(ctx, propagation.HeaderCarrier(o.Header))
		if o.Traceparent != "" {
			ctx = m.propagator.Extract(ctx, propagation.MapCarrier{"traceparent": o.Traceparent, "tracestate": o.Tracestate})
		}
	}
	method := cmp.Or(o.Method, unknown)
	known := mcpLabels(o.Server, method, o.Tool).with(keyPrompt, o.Prompt).with(keyProtocolVersion, o.ProtocolVersion)
	ctx, timed := m.begin(ctx, spanName(method, cmp.Or(o.Tool, o.Prompt)), trace.SpanKindServer, known)
	return ctx, func(e pipeline.Ending) {
		switch {
		case e.Code != 0:
			timed.end(ctx, m.served, strconv.Itoa(e.Code), keyCode.String(strconv.Itoa(e.Code)), keyOutcome.String("protocol_error"))
		case e.Result != nil && e.Result.Failure != nil:
			timed.end(ctx, m.served, "tool_error", keyOutcome.String(outcomeOf(e.Result.Failure)))
		case e.Result != nil && e.Result.Question != nil:
			timed.end(ctx, m.served, "", keyOutcome.String("asked"))
		default:
			timed.end(ctx, m.served, "", keyOutcome.String("ok"))
		}
	}
}

// timing is a span and a measurement that are under way.
type timing struct {
	start time.Time
	// span is nil when traces are off.
	span  trace.Span
	known labels
}

func (m *monitor) begin(ctx context.Context, name string, kind trace.SpanKind, known labels) (context.Context, timing) {
	t := timing{start: time.Now(), known: known}
	if m.tracer != nil {
		ctx, t.span = m.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(known...))
	}
	return ctx, t
}

// end takes an empty errorType for a success.
func (t timing) end(ctx context.Context, durations metric.Float64Histogram, errorType string, learned ...attribute.KeyValue) {
	all := append(t.known, learned...).with(keyErrorType, errorType)
	if t.span != nil {
		if t.span.SetAttributes(all[len(t.known):]...); errorType != "" {
			t.span.SetStatus(codes.Error, "") // An error's words may quote an argument.
		}
		t.span.End()
	}
	if durations != nil {
		durations.Record(ctx, time.Since(t.start).Seconds(), metric.WithAttributeSet(attribute.NewSet(all...)))
	}
}
