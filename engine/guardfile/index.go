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
func meaning(verb, resource string) phrase {
	return phrase{cmp.Or(verbSynonyms[verb], verb), inflection.Singular(strings.ToLower(resource))}
}

// grantIndex finds offered grants, so that no rule needs a pass over them all.
type grantIndex struct {
	named       map[string]*grant
	byOperation map[string][]*grant
	// byWords and byRoute hold each grant under what it means, and under its verb with "*".
	byWords, byRoute map[phrase][]*grant
	// routes is empty unless the grants are inline.
	routes routeTable
}

// index may be called once every grant has been offered.
func (c *compiler) index() *grantIndex {
	if c.indexed != nil {
		return c.indexed
	}
	x := &grantIndex{
		named: map[string]*grant{}, byOperation: map[string][]*grant{},
		byWords: map[phrase][]*grant{}, byRoute: map[phrase][]*grant{},
	}
	_, isInline := c.catalog.(inline)
	for _, g := range c.offered {
		if isInline && g.tool.GetHttp() != nil {
			r := x.routes.add(g.tool.GetHttp())
			r.grants = append(r.grants, g)
		}
	}
	for _, g := range c.offered {
		add := func(to map[phrase][]*grant, p phrase) {
			for _, key := range []phrase{p, {p.verb, wildcard}} {
				to[key] = append(to[key], g)
			}
		}
		x.named[g.tool.GetName()] = cmp.Or(x.named[g.tool.GetName()], g)
		x.byOperation[g.operation] = append(x.byOperation[g.operation], g)
		add(x.byWords, meaning(g.verb, g.resource))
		request := g.tool.GetHttp()
		meanings := routeMeanings(request.GetMethod(), request.GetPath())
		for _, template := range x.routes.templatesOf(request) {
			meanings = append(meanings, routeMeanings(request.GetMethod(), template.path)...)
		}
		for _, p := range meanings {
			add(x.byRoute, p)
		}
	}
	c.indexed = x
	return x
}

// routeMeanings reads DELETE /repos/{owner}/{repo} as `delete repo`.
func routeMeanings(method, path string) (meanings []phrase) {
	segments := strings.Split(strings.TrimRight(path, "/"), "/")
	isParameter := func(segment string) bool { return strings.Contains(segment, "{") }
	verbs := methodVerbs[method]
	if method == http.MethodGet && isParameter(segments[len(segments)-1]) {
		verbs = []string{"get"}
	}
	names := append([]string{""}, slices.DeleteFunc(segments, isParameter)...)
	for _, verb := range verbs {
		meanings = append(meanings, meaning(verb, names[len(names)-1]))
	}
	return meanings
}

var methodVerbs = map[string][]string{
	http.MethodGet: {"list"}, http.MethodPost: {"create"}, http.MethodPut: {"set", "edit"},
	http.MethodPatch: {"edit"}, http.MethodDelete: {"delete"},
}

// paraphrased returns the grants whose words mean what the sentence's do.
func (c *compiler) paraphrased(s *sentence) []*grant {
	return c.index().byWords[meaning(s.verb, s.resource)]
}
