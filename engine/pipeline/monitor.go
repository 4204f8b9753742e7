package pipeline

import (
	"context"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Monitor traces and measures what a Runtime does.
type Monitor interface {
	// Begin is told of a caller's request. The rest of it runs under the context that it returns.
	Begin(context.Context, Operation) (_ context.Context, end func(Ending))
	// Watch returns an exchange that reports on the one given.
	Watch(call.Exchange, Attempt) call.Exchange
	// Transport returns one that passes trace context on.
	Transport(http.RoundTripper) http.RoundTripper
	// Close sends what is still held.
	Close()
}

// Operation is a caller's request. Its names come from the policy and the
// protocol, so a caller cannot make up new ones; any other is left empty.
type Operation struct {
	Server, Method string
	Tool, Prompt   string
	// ProtocolVersion is empty when the request does not say.
	ProtocolVersion string
	// Traceparent and Tracestate are those of its _meta.
	Traceparent, Tracestate string
	Header                  http.Header
}

// Ending is how an Operation ended. The zero value is a success.
type Ending struct {
	// Code is that of a JSON-RPC error.
	Code int
	// Result is nil unless the pipeline ran.
	Result *call.Result
}

// Attempt is one request to an upstream.
type Attempt struct {
	Server string
	// Tool is nil when an MCP method, other than tools/call, is passed on.
	Tool *beaverv1.Tool
	// Name is the tool's, or else the method's.
	Name string
	Call *call.Call
}

// Monitor returns nil when telemetry is off.
func (s *Server) Monitor() Monitor { return s.runtime.Monitor }

func (t *Tool) watched(c *call.Call, exchange call.Exchange) call.Exchange {
	if monitor := t.server.Monitor(); monitor != nil {
		return monitor.Watch(exchange, Attempt{t.server.Name, t.definition, t.name, c})
	}
	return exchange
}

func (r *Runtime) traced(transport http.RoundTripper) http.RoundTripper {
	if r.Monitor != nil {
		return r.Monitor.Transport(transport)
	}
	return transport
}
