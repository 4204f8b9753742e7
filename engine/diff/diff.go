// Package diff compares the authority of two policies.
//
// A change narrows, or is neutral, only where a rule here shows that. All else
// widens, the fields that have no rule included.
package diff

import (
	"slices"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Compare lists what changes when now replaces old. A nil policy allows nothing.
// No change shows a literal value, or the path of a base URL.
func Compare(old, now *beaverv1.Policy) Changes {
	var changes Changes
	r := report{changes: &changes, subject: "server"}
	tools := withMembers(slices.Concat(now.GetTools(), now.GetReaders()))
	for name, v := range match(old.GetUpstreams(), now.GetUpstreams(), (*beaverv1.Upstream).GetName) {
		r.about("upstream "+name).upstream(v.old, v.now, tools)
	}
	for name, v := range match(old.GetOauthClients(), now.GetOauthClients(), (*beaverv1.OAuthClient).GetName) {
		r.about("OAuth client "+name).oauthClient(v.old, v.now)
	}
	for _, v := range match(old.GetRateLimits(), now.GetRateLimits(), (*beaverv1.RateLimit).GetName) {
		r.about("rate limit").rateLimit(v.old, v.now)
	}
	for name, v := range match(old.GetTools(), now.GetTools(), (*beaverv1.Tool).GetName) {
		r.about(name).tool(v.old, v.now)
	}
	for name, v := range match(old.GetReaders(), now.GetReaders(), (*beaverv1.Tool).GetName) {
		r.about("reader "+name).tool(v.old, v.now)
	}
	for uri, v := range match(old.GetResources(), now.GetResources(), (*beaverv1.Resource).GetUri) {
		r.about("resource "+uri).resource(v.old, v.now)
	}
	for name, v := range match(old.GetPrompts(), now.GetPrompts(), (*beaverv1.Prompt).GetName) {
		r.about("prompt "+name).prompt(v.old, v.now)
	}
	r.rest(old, now, append(slices.Concat(r.wording(old, now, "instructions", "icons", "persona"), r.upkeep(old, now)),
		"upstreams", "oauth_clients", "rate_limits", "tools", "readers", "resources", "prompts")...)
	changes.sort()
	return changes
}

func withMembers(tools []*beaverv1.Tool) (all []*beaverv1.Tool) {
	for _, tool := range tools {
		all = append(append(all, tool), withMembers(tool.GetGroup().GetMembers())...)
	}
	return all
}

func (r report) resource(old, now *beaverv1.Resource) {
	switch {
	case now == nil:
		r.add(Narrows, "removed")
		return
	case old == nil && now.GetApp() != nil:
		r.add(Widens, "new widget, which can call tools")
		return
	case old == nil:
		r.add(Widens, "new document for clients to read")
		return
	}
	judged := r.wording(old, now, "name", "title", "description", "audience", "priority")
	if now.GetApp() == nil {
		r.wording(old, now, "text")
	} else if old.GetText() != now.GetText() {
		r.add(Widens, "the widget's code changed")
	}
	if a, b := old.GetApp(), now.GetApp(); a != nil && b != nil {
		r.allowed("the origins that it may connect to", a.GetConnectDomains(), b.GetConnectDomains())
		r.allowed("the origins that it may load from", a.GetResourceDomains(), b.GetResourceDomains())
		r.allowed("the origins that it may frame", a.GetFrameDomains(), b.GetFrameDomains())
		r.allowed("its base URIs", a.GetBaseUriDomains(), b.GetBaseUriDomains())
		r.allowed("its permissions", a.GetPermissions(), b.GetPermissions())
		r.rest(a, b, append(r.wording(a, b, "prefers_border"),
			"connect_domains", "resource_domains", "frame_domains", "base_uri_domains", "permissions")...)
		judged = append(judged, "app")
	}
	r.rest(old, now, append(judged, "text")...)
}

func (r report) prompt(old, now *beaverv1.Prompt) {
	switch {
	case now == nil:
		r.add(Neutral, "removed")
		return
	case old == nil:
		r.add(Neutral, "added")
	case !proto.Equal(old, now):
		r.add(Neutral, "reworded")
	}
	r.rest(old, now, "name", "title", "description", "arguments", "text", "messages")
}
