package guardfile

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

// verbSynonyms maps a verb to the one that means the same. All of them say what
// they do to a resource, so a route can be recognised as one of them.
var verbSynonyms = map[string]string{
	"get": "get", "view": "get", "list": "list", "create": "create", "add": "create", "set": "set",
	"edit": "edit", "delete": "delete", "remove": "delete",
}

// phrase is a verb and a resource.
type phrase struct{ verb, resource string }

// meaning is the same for all spellings of a phrase.
func (x *grantIndex) meaning(verb, resource string) phrase {
	if _, known := x.singulars[resource]; !known { // Each takes a hundred regular expressions.
		x.singulars[resource] = inflection.Singular(strings.ToLower(resource))
	}
	return phrase{cmp.Or(verbSynonyms[verb], verb), x.singulars[resource]}
}

// grantIndex finds offered grants, so that no rule needs a pass over them all.
type grantIndex struct {
	named       map[string]*grant
	byOperation map[string][]*grant
	byEffect    map[effect][]*grant
	hasGraphQL  bool
	// byWords and byRoute hold each grant under what it means, and under its verb with "*".
	byWords, byRoute map[phrase][]*grant
	// byRoute, which also reads effects, and routes are empty unless the grants are inline.
	routes    routeTable
	singulars map[string]string
}

// index may be called once every grant has been offered.
func (c *compiler) index() *grantIndex {
	if c.indexed != nil {
		return c.indexed
	}
	x := &grantIndex{
		named: map[string]*grant{}, byOperation: map[string][]*grant{}, byEffect: map[effect][]*grant{},
		byWords: map[phrase][]*grant{}, byRoute: map[phrase][]*grant{}, singulars: map[string]string{},
	}
	var routes []*inlineRoute
	for _, g := range c.offered {
		x.named[g.tool.GetName()] = cmp.Or(x.named[g.tool.GetName()], g)
		x.byOperation[g.operation] = append(x.byOperation[g.operation], g)
		file(x.byWords, x.meaning(g.verb, g.resource), g)
		x.hasGraphQL = x.hasGraphQL || g.document != nil
		for _, e := range g.effects {
			x.byEffect[e] = append(x.byEffect[e], g)
			for _, p := range x.effectMeanings(e) {
				file(x.byRoute, p, g)
			}
		}
		if _, isInline := c.catalog.(inline); isInline && g.tool.GetHttp() != nil {
			r := x.routes.add(g.tool.GetHttp())
			if r.grants = append(r.grants, g); len(r.grants) == 1 {
				routes = append(routes, r)
			}
		}
	}
	for _, r := range routes {
		for _, template := range append(x.routes.templatesOf(r), r) {
			if template != r && template.method == r.method {
				template.cases = append(template.cases, r)
			}
			for _, p := range x.routeMeanings(r.method, template.path) {
				file(x.byRoute, p, r.grants...)
			}
		}
	}
	c.indexed = x
	return x
}

func file(under map[phrase][]*grant, p phrase, grants ...*grant) {
	for _, key := range []phrase{p, {p.verb, wildcard}} {
		under[key] = append(under[key], grants...)
	}
}

// routeMeanings reads DELETE /repos/{owner}/{repo} as `delete repo`.
func (x *grantIndex) routeMeanings(method, path string) (meanings []phrase) {
	segments := strings.Split(strings.TrimRight(path, "/"), "/")
	isParameter := func(segment string) bool { return strings.Contains(segment, "{") }
	verbs := methodVerbs[method]
	if method == http.MethodGet && isParameter(segments[len(segments)-1]) {
		verbs = []string{"get"}
	}
	names := append([]string{""}, slices.DeleteFunc(segments, isParameter)...)
	for _, verb := range verbs {
		meanings = append(meanings, x.meaning(verb, names[len(names)-1]))
	}
	return meanings
}

var methodVerbs = map[string][]string{
	http.MethodGet: {"list"}, http.MethodPost: {"create"}, http.MethodPut: {"set", "edit"},
	http.MethodPatch: {"edit"}, http.MethodDelete: {"delete"},
}

// paraphrased returns the grants whose words mean what the sentence's do.
func (c *compiler) paraphrased(s *sentence) []*grant {
	return c.index().byWords[c.index().meaning(s.verb, s.resource)]
}
