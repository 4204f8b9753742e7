package proxy

import (
	"bytes"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// result keeps every member as it came, but for those that are about the hop to
// the upstream. The worker writes its own in their place.
func (x *exchange) result(members call.Arguments) *call.Result {
	if rawjson.Text(members.Get("resultType")) == "input_required" {
		requests := bytes.Clone(x.mask(members.Get("inputRequests")))
		return &call.Result{Question: &call.Question{Requests: requests, State: rawjson.Text(members.Get("requestState"))}}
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
