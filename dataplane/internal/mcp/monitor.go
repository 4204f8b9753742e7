package mcp

import (
	"context"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

var knownMethods = []string{
	"tools/call", "tools/list", "initialize", "server/discover", "ping", "logging/setLevel", "completion/complete", "prompts/get", "prompts/list",
	"resources/list", "resources/templates/list", "resources/read", "resources/subscribe", "resources/unsubscribe",
}

// answerMonitored is answer, under the monitor if there is one.
func (h *Handler) answerMonitored(ctx context.Context, p *peer, m *message) response {
	monitor := p.endpoint.Monitor()
	if monitor == nil || m.Method == "subscriptions/listen" { // That one lasts as long as its client.
		return h.answer(ctx, p, m)
	}
	operation := p.endpoint.operation(m.Method, m.Params.Name)
	operation.Header, operation.Traceparent, operation.Tracestate = p.header, m.Params.Meta.Traceparent, m.Params.Meta.Tracestate
	if version := headerValue(p.header, "Mcp-Protocol-Version"); slices.Contains(supportedVersions, version) {
		operation.ProtocolVersion = version
	}
	ctx, end := monitor.Begin(ctx, operation)
	ending := pipeline.Ending{Code: codeInternal} // What a panic leaves.
	defer func() { end(ending) }()

	answer := h.answer(ctx, p, m)
	if ending = (pipeline.Ending{Result: answer.tool}); answer.err != nil {
		ending.Code = answer.err.Code
	} else if answer.asks {
		ending.Result = &call.Result{Question: new(call.Question)}
	}
	return answer
}

// Call runs a tool for a request that did not come over MCP.
func (e *Endpoint) Call(ctx context.Context, request *pipeline.Request) (result *call.Result) {
	if monitor := e.Monitor(); monitor != nil {
		operation := e.operation("tools/call", request.Tool)
		operation.Header = request.Header
		var end func(pipeline.Ending)
		ctx, end = monitor.Begin(ctx, operation)
		defer func() { end(pipeline.Ending{Result: result}) }()
	}
	return e.run(ctx, (*pipeline.Server).Call, request)
}

func (e *Endpoint) operation(method, name string) pipeline.Operation {
	operation := pipeline.Operation{Server: e.Name}
	if slices.Contains(knownMethods, method) {
		operation.Method = method
	}
	if method == "tools/call" && e.Tool(name) != nil {
		operation.Tool = name
	}
	if method == "prompts/get" && e.promptsByName[name] != nil {
		operation.Prompt = name
	}
	return operation
}
