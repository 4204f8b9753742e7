package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// denial has no document to look the sentence up in. It finds the operations of the
// grants that its words or their routes point to.
func (c inline) denial(s *sentence) (operations []string) {
	s.read(
		once("op", func(n *node) {
			n.need("method", `"DELETE"`)
			n.need("path", `"/things/{id}"`)
			path, _, _ := strings.Cut(n.option("path"), "?")
			request := &beaverv1.HttpRequest{Method: method(n, n.option("method")), Path: path}
			operations, c.denied = append(operations, operationOf(request.GetMethod(), path)), append(c.denied, request)
		}),
		many("message describe", func(n *node) { n.text() }),
	)
	for _, g := range slices.Concat(c.paraphrased(s), c.index().byRoute[meaning(s.verb, s.resource)]) {
		operations = append(operations, g.operation)
	}
	return operations
}

// guardedRoute is denied, or else belongs to a tool that is confirmed or redacted.
type guardedRoute struct {
	request  *beaverv1.HttpRequest
	segments []route.Segment
	tool     *beaverv1.Tool
}

// keepClear stops one tool's path values from spelling a guarded route, as the id
// "secrets" would for /files/{id}. With an API document, they can spell no other route at all.
func (c *compiler) keepClear() {
	if _, ok := c.catalog.(inline); !ok {
		return
	}
	var guarded route.Tree[guardedRoute]
	add := func(request *beaverv1.HttpRequest, tool *beaverv1.Tool) {
		if _, err := route.Parse(request.GetPath()); err == nil { // No value can be escaped into any other.
			segments := segmentsOf(request)
			guarded.Add(segments, guardedRoute{request, segments, tool})
		}
	}
	for _, request := range c.denied {
		add(request, nil)
	}
	for _, g := range c.grants {
		if !guardsAlike(nil, g.tool) {
			add(g.tool.GetHttp(), g.tool)
		}
	}
	for _, g := range c.grants {
		request := g.tool.GetHttp()
		if !strings.Contains(request.GetPath(), "{") {
			continue
		}
		ours := segmentsOf(request)
		for _, other := range guarded.Near(ours) {
			if other.request.GetMethod() == request.GetMethod() && (other.tool == nil || !guardsAlike(g.tool, other.tool)) &&
				(route.Outranks(other.segments, ours, func(string) bool { return false }) || route.SpellsOut(other.segments, ours)) {
				request.ExcludedPaths = append(request.ExcludedPaths, other.request.GetPath())
			}
		}
		slices.Sort(request.ExcludedPaths)
		request.ExcludedPaths = slices.Compact(request.ExcludedPaths)
	}
}

// guardsAlike reports whether a tool confirms and redacts all that another does.
func guardsAlike(tool, other *beaverv1.Tool) bool {
	lacks := func(pattern string) bool { return !slices.Contains(tool.GetShaping().GetRedactions(), pattern) }
	return (other.GetControls().GetConfirmation() == nil || tool.GetControls().GetConfirmation() != nil) &&
		!slices.ContainsFunc(other.GetShaping().GetRedactions(), lacks)
}

func segmentsOf(request *beaverv1.HttpRequest) []route.Segment {
	return route.Segments(request.GetPath(), func(written string) bool { return strings.HasSuffix(written, "...}") })
}
