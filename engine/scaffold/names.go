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

// option is a name that an operation could have.
type option struct {
	name
	// whole is set when it spells the whole route.
	whole bool
}

// nameAll names every operation after its route, so that a filter never changes a
// name. It avoids one that could as well mean another operation.
func nameAll(document *openapi.Document) map[*openapi.Operation]name {
	options, claims := map[*openapi.Operation][]option{}, map[name]int{}
	for _, o := range document.Operations {
		options[o] = optionsFor(document, o)
		for _, candidate := range options[o] {
			claims[candidate.name]++
		}
	}
	names, taken := map[*openapi.Operation]name{}, map[name]bool{}
	shortestFirst := func(a, b *openapi.Operation) int { return len(a.Segments) - len(b.Segments) }
	for _, o := range slices.SortedStableFunc(slices.Values(document.Operations), shortestFirst) {
		free := slices.DeleteFunc(slices.Clone(options[o]), func(c option) bool { return !c.fits() || taken[c.name] })
		if at := slices.IndexFunc(free, func(c option) bool { return c.whole || claims[c.name] == 1 }); len(free) > 0 {
			names[o] = free[max(at, 0)].name
		} else {
			names[o] = options[o][0].withDigest(o)
		}
		taken[names[o]] = true
	}
	return names
}

// withDigest cuts a name to fit, and keeps it distinct.
func (n name) withDigest(o *openapi.Operation) name {
	digest := fmt.Sprintf("-%.3x", sha256.Sum256([]byte(o.String())))
	kept := fmt.Sprintf("%.*s", maxName-len(n.verb)-len("_")-len(digest), n.resource)
	return name{n.verb, strings.TrimRight(kept, "-") + digest}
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
func optionsFor(document *openapi.Document, o *openapi.Operation) (options []option) {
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
	if o.Method == http.MethodPost && key != "" { // A POST to an item seldom creates it.
		if verb, _, _ = strings.Cut(slug(o.Summary), "-"); !isAction(o, verb) {
			verb = "post"
		}
	}
	if len(nouns) == 0 {
		nouns = []string{"root"}
	}
	add := func(words ...string) {
		candidate := option{name{verb, strings.Join(words, "-")}, slices.Equal(words, nouns)}
		if isBareWord(candidate.resource) && !slices.ContainsFunc(options, func(other option) bool { return other.name == candidate.name }) {
			options = append(options, candidate)
		}
	}
	// The first noun is the scope, such as org or repo, and the last is the thing.
	scope, rest := nouns[:1], nouns[1:]
	add(nouns[max(len(nouns)-2, 0):]...)
	for count := min(2, len(rest)); count <= len(rest); count++ {
		add(slices.Concat(scope, rest[len(rest)-count:])...)
	}
	if key != "" {
		add(slices.Concat(nouns[max(len(nouns)-2, 0):], []string{"by", key})...)
	}
	if first := slug(parameter.FindString(o.Path)); first != "" {
		add(slices.Concat(nouns[max(len(nouns)-2, 0):], []string{"by", first})...)
	}
	add(slices.Concat(scope, rest[max(len(rest)-1, 0):])...)
	add(strings.TrimPrefix(slug(o.ID), verb+"-"))
	if options == nil {
		add("item")
	}
	return options
}

// isBareWord reports whether KDL reads a slug as a string without quotes.
func isBareWord(slug string) bool {
	return slug != "" && slug[0] > '9' && !slices.Contains([]string{"true", "false", "null", "inf", "nan"}, slug)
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
	if o.Method != http.MethodPost {
		return o.Method == http.MethodGet && word == "search"
	}
	// A reading verb would mark a POST as safe to cache.
	reads := slices.Contains([]string{"get", "view", "list", "search"}, word)
	first, _, _ := strings.Cut(slug(o.Summary), "-")
	return word == first && !reads && len(word) <= longestVerb && isBareWord(word)
}
