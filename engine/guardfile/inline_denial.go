package guardfile

import (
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

// denial has no document to look the sentence up in. It finds the grants that
// its words or their routes point to, and then every grant of the same operations.
func (c inline) denial(s *sentence) func(*grant) bool {
	operations := map[string]bool{}
	s.read(
		once("op", func(n *node) {
			n.need("method", `"DELETE"`)
			n.need("path", `"/things/{id}"`)
			operations[operationOf(method(n, n.option("method")), n.option("path"))] = true
		}),
		many("message describe", func(n *node) { n.text() }),
	)
	for _, g := range c.offered {
		if s.paraphrases(g) || s.describesRoute(g) {
			operations[g.operation] = true
		}
	}
	if len(operations) == 0 {
		return nil
	}
	return func(g *grant) bool { return operations[g.operation] }
}

func (s *sentence) names(resource string) bool {
	return s.resource == wildcard || inflection.Singular(strings.ToLower(s.resource)) == inflection.Singular(strings.ToLower(resource))
}

func (s *sentence) paraphrases(g *grant) bool {
	meaning := verbSynonyms[s.verb]
	return (s.verb == g.verb || meaning != "" && meaning == verbSynonyms[g.verb]) && s.names(g.resource)
}

// describesRoute reads DELETE /repos/{owner}/{repo} as `delete repo`.
func (s *sentence) describesRoute(g *grant) bool {
	meaning, request := verbSynonyms[s.verb], g.tool.GetHttp()
	sameMethod := request.GetMethod() == methodOf(s.verb) || meaning == "edit" && request.GetMethod() == http.MethodPut
	if meaning == "" || !sameMethod {
		return false
	}
	segments := strings.Split(strings.TrimRight(request.GetPath(), "/"), "/")
	isParameter := func(segment string) bool { return strings.Contains(segment, "{") }
	if item := isParameter(segments[len(segments)-1]); meaning == "get" && !item || meaning == "list" && item {
		return false
	}
	segments = slices.DeleteFunc(segments, isParameter)
	return s.resource == wildcard || len(segments) > 0 && s.names(segments[len(segments)-1])
}
