package dataplane

import (
	"fmt"
	"net/http"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// statusClientClosed is nginx's code. The client has hung up, or closed its half of the connection.
const statusClientClosed = 499

var failureStatus = map[call.Kind]int{
	call.BadArguments:      http.StatusBadRequest,
	call.Refused:           http.StatusForbidden,
	call.NeedsConfirmation: http.StatusPreconditionRequired,
	call.RateLimited:       http.StatusTooManyRequests,
	call.UpstreamFailed:    http.StatusBadGateway,
	call.Unavailable:       http.StatusServiceUnavailable,
	call.Overloaded:        http.StatusServiceUnavailable,
	call.TimedOut:          http.StatusGatewayTimeout,
	call.Cancelled:         statusClientClosed,
	call.Internal:          http.StatusInternalServerError,
}

// serveAPI calls a tool with the body as its arguments, and answers with the same
// CallToolResult as MCP does.
func (w *Worker) serveAPI(out http.ResponseWriter, r *http.Request, endpoint *mcp.Endpoint, tool, caller string) {
	if !wire.AllowMethod(out, r, http.MethodPost) {
		return
	}
	if !endpoint.Offers(r.Context(), tool) {
		wire.WriteError(out, http.StatusNotFound, fmt.Sprintf("this server has no tool named %.100q", tool))
		return
	}
	body, room, problem := w.mcp.ReadBody(out, r, endpoint, caller, w.config.MaxAPIBytes)
	if problem != nil {
		wire.WriteError(out, problem.Status, problem.Message)
		return
	}
	defer room.Release()
	// A copy, because the transport may still be sending part of it after the call.
	arguments := jsontext.Value(wire.Trim(body.Bytes)).Clone()
	body.Release()
	if arguments.Kind() != '{' || !arguments.IsValid(rawjson.Lenient...) {
		message := "the body must be one JSON object"
		if err := rawjson.Check(arguments); err != nil {
			message += ": " + err.Error()
		}
		wire.WriteError(out, http.StatusBadRequest, message)
		return
	}

	result := endpoint.Call(r.Context(), &pipeline.Request{Tool: tool, Arguments: arguments, Header: r.Header, Caller: caller})
	defer result.Release()
	status := http.StatusOK
	if result.Failure != nil {
		status = failureStatus[result.Failure.Kind]
	}
	wire.KeepPrivate(out)
	wire.Reply(out, r, status, bareResult{result})
}

// bareResult is a result with no JSON-RPC around it.
type bareResult struct{ *call.Result }

func (r bareResult) Append(dst []byte, spill rawjson.Spill) []byte {
	return append(r.AppendMembers(append(dst, '{'), nil, spill), '}')
}
