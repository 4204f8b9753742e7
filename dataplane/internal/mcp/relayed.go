package mcp

import (
	"context"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// relayed answers a request about an upstream's resources or prompts. The params
// are written afresh, so the upstream gets nothing that the policy has not seen.
func (h *Handler) relayed(ctx context.Context, p *peer, m *message) response {
	in := &m.Params
	var forwarded call.Arguments
	switch m.Method {
	case "resources/read":
		forwarded = call.Arguments{{Name: "uri", JSON: rawjson.String(in.URI)}}
	case "prompts/get":
		forwarded = call.Arguments{{Name: "name", JSON: rawjson.String(in.Name)}, {Name: "arguments", JSON: in.Arguments}}
	case "completion/complete":
		forwarded = call.Arguments{{Name: "ref", JSON: in.Ref}, {Name: "argument", JSON: in.Argument}, {Name: "context", JSON: in.Context}}
	default:
		if in.Cursor != "" {
			return list(nil, in)
		}
	}
	forwarded = slices.DeleteFunc(forwarded, func(param call.Argument) bool { return param.JSON == nil })
	result := h.converse(ctx, p, in, (*pipeline.Server).Relay, m.Method, forwarded.AppendObject(nil))
	failed := result.Failure
	switch {
	case result.Question != nil:
		return h.inputRequired(result)
	case failed == nil || result.Relayed != nil:
		return response{tool: result, cacheable: m.Method != "prompts/get" && m.Method != "completion/complete", volatile: true}
	case m.Method == "resources/read" && (failed == proxy.ErrNotOffered || failed.Code == codeLegacyNoResource || failed.Code == codeInvalidParams):
		return noResource(p, in.URI)
	case failed == proxy.ErrNotOffered || failed.Kind == call.BadArguments || failed.Code == codeInvalidParams:
		return failure(codeInvalidParams, "%s", failed.Message)
	case failed.Code == codeMissingCapability && p.modern:
		return missingCapability(failed)
	case failed.Code == codeMethodNotFound:
		return failure(codeMethodNotFound, "%s", failed.Message)
	}
	return failure(codeInternal, "%s", failed.Message)
}

func missingCapability(failed *call.Failure) response {
	return response{err: &rpcError{Code: codeMissingCapability, Message: failed.Message, Data: failed.Data}}
}
