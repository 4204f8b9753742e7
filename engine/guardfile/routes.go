package guardfile

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// With no API document, only their paths say whether two grants meet upstream, and
// doubt counts as meeting. A route that lies wholly within a guarded one shares its
// guard. One that only overlaps it is kept out of the overlap, call by call.

// inlineRoute is a method and a path, with the grants that have just those.
type inlineRoute struct {
	method, path string
	segments     []route.Segment
	grants       []*grant
	// cases are the other routes that lie within it.
	cases []*inlineRoute
}

func routeOf(request *beaverv1.HttpRequest) *inlineRoute {
	decoded, err := url.PathUnescape(request.GetPath())
	if err != nil {
		decoded = request.GetPath()
	}
	segments := route.Segments(decoded, func(written string) bool { return strings.HasSuffix(written, "...}") })
	return &inlineRoute{method: request.GetMethod(), path: request.GetPath(), segments: segments}
}

func (r *inlineRoute) covers(other *inlineRoute) bool {
	return r.method == other.method && route.Covers(r.segments, other.segments)
}

// routeTable finds the routes of grants by where they lead.
type routeTable struct {
	tree  route.Tree[*inlineRoute]
	known map[[2]string]*inlineRoute
}

func (t *routeTable) add(request *beaverv1.HttpRequest) *inlineRoute {
	key := [2]string{request.GetMethod(), request.GetPath()}
	if t.known[key] == nil {
		if t.known == nil {
			t.known = map[[2]string]*inlineRoute{}
		}
		t.known[key] = routeOf(request)
		t.tree.Add(t.known[key].segments, t.known[key])
	}
	return t.known[key]
}

// within returns the grants that send nothing but requests of this route.
func (t *routeTable) within(request *beaverv1.HttpRequest) (grants []*grant) {
	wide := routeOf(request)
	for _, other := range t.pathsWithin(wide) {
		if other.method == wide.method {
			grants = append(grants, other.grants...)
		}
	}
	return grants
}

// pathsWithin returns the routes, of any method, whose addresses are all this one's.
func (t *routeTable) pathsWithin(wide *inlineRoute) []*inlineRoute {
	return slices.DeleteFunc(t.tree.Near(wide.segments), func(other *inlineRoute) bool { return !route.Covers(wide.segments, other.segments) })
}

// templatesOf returns the other paths, of any method, that ours is a case of.
func (t *routeTable) templatesOf(ours *inlineRoute) []*inlineRoute {
	return slices.DeleteFunc(t.tree.Over(ours.segments), func(other *inlineRoute) bool {
		return other.path == ours.path || !route.Covers(other.segments, ours.segments)
	})
}

// casesOf returns the grants whose routes lie within g's, as /repos/acme/site does
// within /repos/{owner}/{repo}. A GraphQL operation is not all of its route, so it has none.
func (c *compiler) casesOf(g *grant) (grants []*grant) {
	request := g.tool.GetHttp()
	wide := c.index().routes.known[[2]string{request.GetMethod(), request.GetPath()}]
	if wide == nil || g.operation != operationOf(wide.method, wide.path) {
		return nil
	}
	for _, other := range wide.cases {
		if operationOf(other.method, other.path) != g.operation || !other.covers(wide) {
			grants = append(grants, other.grants...)
		}
	}
	return grants
}

// servedCasesOf is casesOf for a tool's name.
func (c *compiler) servedCasesOf(tool string) []*grant {
	if c.grantsNamed[tool] == nil {
		return nil
	}
	return slices.DeleteFunc(c.casesOf(c.grantsNamed[tool]), func(g *grant) bool { return !c.serves(g) })
}

// keepClear stops one tool's path values from spelling a guarded route, as the id
// "secrets" would for /files/{id}. With an API document, they can spell no other route at all.
func (c *compiler) keepClear() {
	if _, ok := c.catalog.(inline); !ok {
		return
	}
	byMethod, denied := map[string]*routeTable{}, map[*inlineRoute]bool{}
	guard := func(request *beaverv1.HttpRequest) *inlineRoute {
		byMethod[request.GetMethod()] = cmp.Or(byMethod[request.GetMethod()], new(routeTable))
		return byMethod[request.GetMethod()].add(request)
	}
	for _, request := range c.denied {
		denied[guard(request)] = true
	}
	everywhere := c.commonGuards()
	for _, g := range c.grants {
		if !guardsAlike(everywhere, g.tool) {
			r := guard(g.tool.GetHttp())
			r.grants = append(r.grants, g)
		}
	}
	for _, g := range c.grants {
		request := g.tool.GetHttp()
		guarded := byMethod[request.GetMethod()]
		if request == nil || guarded == nil {
			continue
		}
		ours, stricter := routeOf(request), func(other *grant) bool { return !guardsAlike(g.tool, other.tool) }
		for _, other := range guarded.tree.Near(ours.segments) {
			if other.covers(ours) || !denied[other] && !slices.ContainsFunc(other.grants, stricter) {
				continue
			}
			if _, err := route.Parse(other.path); err == nil { // No value can be escaped into any other.
				request.ExcludedPaths = append(request.ExcludedPaths, other.path)
			}
		}
		slices.Sort(request.ExcludedPaths)
	}
}

// commonGuards returns a tool that redacts what all of them do.
func (c *compiler) commonGuards() *beaverv1.Tool {
	var common []string
	for i, g := range c.grants {
		own := g.tool.GetShaping().GetRedactions()
		if i == 0 {
			common = slices.Clone(own)
		}
		common = slices.DeleteFunc(common, func(pattern string) bool { return !slices.Contains(own, pattern) })
	}
	return &beaverv1.Tool{Shaping: &beaverv1.Shaping{Redactions: common}}
}

// guardsAlike reports whether a tool confirms and redacts all that another does.
func guardsAlike(tool, other *beaverv1.Tool) bool {
	lacks := func(pattern string) bool { return !slices.Contains(tool.GetShaping().GetRedactions(), pattern) }
	return (other.GetControls().GetConfirmation() == nil || tool.GetControls().GetConfirmation() != nil) &&
		!slices.ContainsFunc(other.GetShaping().GetRedactions(), lacks)
}
