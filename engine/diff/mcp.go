package diff

import (
	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// mcpServer shows no URL, header or command line: any may hold a credential.
func (r report) mcpServer(old, now *beaverv1.McpUpstream) {
	if !proto.Equal(old.GetEndpoint(), now.GetEndpoint()) {
		r.add(Widens, "its URL, protocol or headers changed")
	}
	if !proto.Equal(old.GetCommand(), now.GetCommand()) {
		r.add(Widens, "the command that it runs changed")
	}
	r.allowed("the resources that may be read", old.GetReadableUris(), now.GetReadableUris())
	r.allowed("the prompts that may be used", old.GetPrompts(), now.GetPrompts())
	r.rest(old, now, "endpoint", "command", "readable_uris", "prompts")
}

func (r report) mcpCall(old, now *beaverv1.McpCall) {
	if old.GetName() != now.GetName() || old.GetUpstream() != now.GetUpstream() {
		r.add(Widens, "now calls %s on upstream %s, not %s on %s", now.GetName(), now.GetUpstream(), old.GetName(), old.GetUpstream())
	}
	if a, b := old.GetAccepted(), now.GetAccepted(); a == nil || b == nil {
		r.guard(a != nil, b != nil, "holds the upstream to one definition")
	} else if a.GetSha256() != b.GetSha256() {
		r.add(Widens, "accepts another definition from the upstream")
	} else {
		r.rest(a, b, "parts")
	}
	r.rest(old, now, "name", "upstream", "accepted")
}
