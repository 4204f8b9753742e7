package guardfile

import (
	"net/http"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// guardRedirects keeps an upstream from leading a tool to a route that is denied, or that
// has a `confirm` or a `redact` of its own, as /me would to /users/7.
func (c *compiler) guardRedirects() {
	guarded, everywhere := slices.Clone(c.denied), c.commonGuards()
	for _, g := range c.grants {
		if !guardsAlike(everywhere, g.tool) {
			guarded = append(guarded, g.tool.GetHttp())
		}
	}
	byUpstream := map[string][]string{} // A denial's own route is under "".
	for _, request := range guarded {
		if request.GetMethod() != http.MethodGet {
			continue
		}
		if _, err := route.Parse(request.GetPath()); err == nil {
			byUpstream[request.GetUpstream()] = append(byUpstream[request.GetUpstream()], request.GetPath())
		}
	}
	for _, upstream := range c.policy.GetUpstreams() {
		if api := upstream.GetHttp(); api != nil {
			api.GuardedPaths = slices.Concat(byUpstream[upstream.GetName()], byUpstream[""])
			slices.Sort(api.GuardedPaths)
			api.GuardedPaths = slices.Compact(api.GuardedPaths)
		}
	}
}
