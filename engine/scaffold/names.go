package scaffold

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

// maxName leaves room for the prefix that a host puts before a tool's name.
const maxName = 40

type name struct{ verb, resource string }

func (n name) fits() bool { return n.resource != "" && len(n.verb)+len("_")+len(n.resource) <= maxName }

// nameAll names every operation after its route. Short routes choose first, and
// all are named, so that a filter never changes a name.
func nameAll(document *openapi.Document) map[*openapi.Operation]name {
	names, taken := map[*openapi.Operation]name{}, map[name]bool{}
	for _, o := range slices.SortedStableFunc(slices.Values(document.Operations), func(a, b *openapi.Operation) int { return len(a.Segments) - len(b.Segments) }) {
		options := optionsFor(document, o)
		at := slices.IndexFunc(options, func(n name) bool { return n.fits() && !taken[n] })
		chosen := options[max(at, 0)]
		if at < 0 {
			const digestLength = 6
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(o.String())))[:digestLength]
			kept := fmt.Sprintf("%.*s", maxName-len(chosen.verb)-len("_-")-digestLength, chosen.resource)
			chosen.resource = strings.TrimRight(kept, "-") + "-" + digest
		}
		names[o], taken[chosen] = chosen, true
	}
	return names
}

var (
	unportable = regexp.MustCompile(`[^a-z0-9]+`)
	parameter  = regexp.MustCompile(`\{[^}]*\}`)
	// filler matches a segment that every route has.
	filler = regexp.MustCompile(`^(api|rest|v[0-9]+[a-z0-9-]*|[0-9-]*|json)$`)
)

func slug(text string) string {
	return strings.Trim(unportable.ReplaceAllString(strings.Join(openapi.Words(text), "-"), "-"), "-")
}

// optionsFor returns names for an operation, the best first.
func optionsFor(document *openapi.Document, o *openapi.Operation) (options []name) {
	var nouns []string
	var key string // the parameter that ends the path
	plural := false
	for _, segment := range o.Segments {
		if written := parameter.FindAllString(segment, -1); written != nil {
			key = slug(written[len(written)-1])
		}
		if noun := slug(parameter.ReplaceAllString(segment, "")); !filler.MatchString(noun) {
			singular := document.Singular(noun)
			if nouns, plural = append(nouns, singular), singular != noun; !strings.HasSuffix(segment, "}") {
				key = ""
			}
		}
	}
	verb := verbFor(o.Method, key == "" && plural)
	if last := len(nouns) - 1; last > 0 && key == "" && isAction(o, nouns[last]) {
		verb, nouns = nouns[last], nouns[:last]
	}
	if len(nouns) == 0 {
		nouns = []string{"root"}
	}
	add := func(words ...string) {
		if resource := strings.Join(words, "-"); resource != "" && isBareWord(resource) {
			options = append(options, name{verb, resource})
		}
	}
	tail := func(count int) []string { return slices.Clone(nouns[max(len(nouns)-count, 0):]) }
	for count := 2; count <= max(len(nouns), 2); count++ {
		add(tail(count)...)
	}
	if len(nouns) > 2 {
		add(append(nouns[:1:1], tail(2)...)...)
		add(nouns[0], nouns[len(nouns)-1])
	}
	if key != "" {
		add(append(tail(2), "by", key)...)
	}
	add(tail(1)...)
	add(strings.TrimPrefix(slug(o.ID), verb+"-"))
	if options == nil {
		add("item")
	}
	return options
}

// isBareWord reports whether KDL reads a slug as a string without quotes.
func isBareWord(slug string) bool {
	return slug[0] > '9' && !slices.Contains([]string{"true", "false", "null", "inf", "nan"}, slug)
}

func verbFor(method string, isCollection bool) string {
	if method == http.MethodGet && isCollection {
		return "list"
	}
	return map[string]string{
		http.MethodGet: "get", http.MethodHead: "check", http.MethodPost: "create", http.MethodPut: "set",
		http.MethodPatch: "edit", http.MethodDelete: "delete", http.MethodOptions: "describe", http.MethodTrace: "trace",
	}[method]
}

// isAction reports whether a path's last word is what the operation does, as in POST /pulls/{id}/merge.
func isAction(o *openapi.Operation, word string) bool {
	const longestVerb = 12
	if word == "search" {
		return o.Method == http.MethodGet
	}
	// A reading verb would mark a POST as safe to cache.
	reads := slices.Contains([]string{"get", "view", "list"}, word)
	return o.Method == http.MethodPost && !reads && len(word) <= longestVerb && isBareWord(word) && strings.HasPrefix(slug(o.Summary)+"-", word+"-") && !strings.Contains(word, "-")
}
