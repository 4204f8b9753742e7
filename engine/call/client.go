package call

import (
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Client is what the caller's MCP client can do while a call runs. The zero value can do nothing.
type Client struct {
	// Capabilities is the JSON object that it declared.
	Capabilities []byte
	// Mirrors are its request's headers, if its transport has it repeat arguments in them.
	Mirrors http.Header
	// Trace holds the members of its _meta that carry trace context.
	Trace Arguments
	// ProgressToken is JSON, and is nil unless it wants progress.
	ProgressToken []byte
	// LogLevel is empty unless it wants an upstream's log lines.
	LogLevel string
	// Notify is nil when nothing can be sent ahead of the result.
	Notify func(method string, params []byte)
}

// MethodElicit is the request that puts a question to a person.
const MethodElicit = "elicitation/create"

// CanAnswer reports whether the client declared what a request needs.
func (c *Client) CanAnswer(method string, params []byte) bool {
	switch method {
	case "sampling/createMessage":
		return rawjson.Member(c.Capabilities, "sampling") != nil
	case "roots/list":
		return rawjson.Member(c.Capabilities, "roots") != nil
	case MethodElicit:
		modes := rawjson.Member(c.Capabilities, "elicitation")
		if rawjson.Text(rawjson.Member(params, "mode")) == "url" {
			return rawjson.Member(modes, "url") != nil
		}
		// Naming no mode means forms.
		return rawjson.Kind(modes) == '{' && (rawjson.Member(modes, "form") != nil || rawjson.Member(modes, "url") == nil)
	}
	return false
}

// Question ends a round of a call: the client must answer it, and call again.
type Question struct {
	// Requests is a JSON object that holds each request under a key of its own.
	Requests []byte
	// State must come back, unchanged, with the answer.
	State string
	// Held is set when the call waits on this worker, so that no other can go on with it.
	Held bool
}

// NewQuestion returns a question of one request.
func NewQuestion(key, method string, params []byte, state string) *Question {
	request := Arguments{{"method", rawjson.String(method)}}
	if params != nil {
		request = append(request, Argument{"params", params})
	}
	return &Question{Requests: Arguments{{key, request.AppendObject(nil)}}.AppendObject(nil), State: state}
}

// Answer is what a caller brings to the next round.
type Answer struct {
	State string
	// Responses is a JSON object that holds each result under its request's key.
	Responses []byte
}
