package guardfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A GraphQL document or a SQL statement can be written in endless ways, and do several
// things at once. So such grants meet wherever they have one effect in common.

// effect is a root field of a GraphQL operation, or a write to a table.
type effect struct{ kind, name string }

var (
	nameWord = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)
	// upstreamVerbs are the words that an upstream has for a sentence's verbs.
	upstreamVerbs = map[string]string{"insert": "create", "update": "edit", "destroy": "delete"}
)

// effectMeanings reads the mutations deleteRepo and repo_delete, and a DELETE from
// repos, as `delete repo`. A query's root says too little of what is read below it.
func (x *grantIndex) effectMeanings(e effect) (meanings []phrase) {
	means := func(verb string, resource []string) {
		verb = strings.ToLower(verb)
		for _, joint := range []string{"-", "_", ""} {
			meanings = append(meanings, x.meaning(cmp.Or(upstreamVerbs[verb], verb), strings.Join(resource, joint)))
		}
	}
	switch words := nameWord.FindAllString(e.name, -1); {
	case e.kind == "query" || e.kind == "subscription":
	case e.kind != "mutation":
		means(e.kind, words)
	case len(words) > 0:
		means(words[0], words[1:])
		means(words[len(words)-1], words[:len(words)-1])
	}
	return slices.Compact(meanings)
}

// sharers returns the grants that may do some of what g does, though their operation is
// another. A plain request to a GraphQL endpoint may carry any document.
func (c *compiler) sharers(g *grant) (grants []*grant) {
	x := c.index()
	for _, e := range g.effects {
		grants = append(grants, x.byEffect[e]...)
	}
	if !x.hasGraphQL || g.tool.GetHttp() == nil {
		return grants
	}
	for _, r := range x.routes.pathsWithin(routeOf(g.tool.GetHttp())) {
		for _, other := range r.grants {
			if (other.document == nil) != (g.document == nil) {
				grants = append(grants, other)
			}
		}
	}
	return grants
}
