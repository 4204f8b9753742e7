package proxy

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// result keeps every member as it came, but for those that are about the hop to
// the upstream. The worker writes its own in their place.
func (x *exchange) result(members call.Arguments) *call.Result {
	switch kind := members.Get("resultType"); {
	case string(kind) == `"complete"`, kind == nil:
	case rawjson.Text(kind) == "input_required":
		return x.question(members)
	case rawjson.Kind(kind) == '"': // It would pass for a finished call.
		return &call.Result{Failure: call.Failf(call.UpstreamFailed, "the upstream answered with a %s result, which cannot be relayed; it may still act", x.explain(string(kind)))}
	}
	result := &call.Result{Relayed: members[:0]}
	for _, member := range members {
		switch member.Name {
		case "resultType", "ttlMs", "cacheScope":
		case "_meta":
			for _, entry := range call.MembersOf(x.mask(member.JSON)) {
				if !strings.HasPrefix(entry.Name, "io.modelcontextprotocol/") {
					result.Meta = append(result.Meta, entry)
				}
			}
		default:
			result.Relayed = append(result.Relayed, call.Argument{Name: member.Name, JSON: x.mask(member.JSON)})
		}
	}
	if rawjson.Kind(result.Relayed.Get("isError")) == 't' {
		result.Failure = call.Failf(call.UpstreamFailed, "the upstream's tool reported an error")
	}
	return result
}

// question passes on a modern upstream's request for another round, unless the
// caller has no way to make one.
func (x *exchange) question(members call.Arguments) *call.Result {
	if client := &x.call.Client; client.Capabilities == nil && client.Notify == nil {
		return &call.Result{Failure: call.Failf(call.NeedsConfirmation, "the upstream needs input that this client cannot give")}
	}
	question := new(call.Question)
	if requests := x.mask(members.Get("inputRequests")); rawjson.Kind(requests) == '{' {
		question.Requests = bytes.Clone(requests)
	}
	if state := x.mask(members.Get("requestState")); rawjson.Kind(state) == '"' {
		question.State = rawjson.Text(state)
	}
	if question.Requests == nil && question.State == "" {
		return &call.Result{Failure: call.Failf(call.UpstreamFailed, "the upstream needs input, and does not say which")}
	}
	return &call.Result{Question: question}
}

// mask takes the secrets out of a JSON value. One that stood outside a string
// would leave the value broken, so that value is given up.
func (x *exchange) mask(value []byte) []byte {
	masked := x.call.Secrets.MaskResult(value)
	if len(masked) > 0 && &masked[0] != &value[0] && !rawjson.IsValid(masked) {
		return []byte("null")
	}
	return masked
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func (x *exchange) notify(m *mcpclient.Message) {
	client := &x.call.Client
	if client.Notify == nil || rawjson.Kind(m.Params) != '{' {
		return
	}
	switch m.Method {
	case "notifications/progress":
		if client.ProgressToken != nil {
			client.Notify(m.Method, call.MembersOf(x.mask(m.Params)).With("progressToken", client.ProgressToken).AppendObject(nil))
		}
	case "notifications/message":
		level := rawjson.Text(rawjson.Member(m.Params, "level"))
		if client.LogLevel != "" && slices.Index(logLevels, level) >= slices.Index(logLevels, client.LogLevel) {
			client.Notify(m.Method, x.mask(m.Params))
		}
	}
}
