package openapi

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

// shape is the sort of path that a verb acts on.
type shape int

const (
	collection shape = iota // ends in a name: /loans
	item                    // ends in parameters: /loans/{id}
	search                  // ends in `search`: /loans/search
)

// convention is what a verb says about an operation.
type convention struct {
	// methods are tried in order.
	methods []string
	shape   shape
}

// resourceVerbs act on the resource itself, so they can take a wildcard.
var resourceVerbs = map[string]convention{}

func init() {
	for verbs, c := range map[string]convention{
		"get view":                            {[]string{http.MethodGet}, item},
		"list":                                {[]string{http.MethodGet}, collection},
		"create add":                          {[]string{http.MethodPost}, collection},
		"set":                                 {[]string{http.MethodPut}, collection},
		"edit close reopen archive unarchive": {[]string{http.MethodPatch, http.MethodPut}, item},
		"delete remove":                       {[]string{http.MethodDelete}, item},
	} {
		for verb := range strings.FieldsSeq(verbs) {
			resourceVerbs[verb] = c
		}
	}
}

// target is the route that a verb and a resource describe.
type target struct {
	convention
	leaf      string
	ancestors []string
	// anyMethod is set for a verb that stands for no method, though POST is tried first.
	anyMethod bool
}

func targetOf(verb, resource string) target {
	parts := strings.Split(resource, "-")
	last, parents := parts[len(parts)-1], parts[:len(parts)-1]
	get, post := []string{http.MethodGet}, []string{http.MethodPost}
	if c, ok := resourceVerbs[verb]; ok {
		return target{convention: c, leaf: last, ancestors: parents}
	}
	if verb == "search" {
		return target{convention: convention{get, search}, leaf: last, ancestors: parents}
	}
	if child, ok := strings.CutPrefix(verb, "list-"); ok {
		return target{convention: convention{get, collection}, leaf: child, ancestors: parts}
	}
	if parent, ok := strings.CutPrefix(verb, "create-on-"); ok {
		return target{convention: convention{post, collection}, leaf: last, ancestors: slices.Concat([]string{parent}, parents)}
	}
	action := verb[strings.LastIndexByte(verb, '-')+1:]
	return target{convention: convention{post, collection}, leaf: action, ancestors: parts, anyMethod: verb != "comment" && verb != "pin"}
}

// IsParameter reports whether a path segment is filled by the caller.
func IsParameter(segment string) bool {
	return strings.HasPrefix(segment, "{") && strings.HasSuffix(segment, "}")
}

// naming returns the index of the segment that names what the path acts on, or -1
// if the path does not have the shape.
func (o *Operation) naming(s shape) int {
	last := len(o.Segments) - 1
	at := last
	switch {
	case last < 0 || IsParameter(o.Segments[last]) != (s == item), s == search && o.Segments[last] != "search":
		return -1
	case s == search:
		at--
	}
	for at >= 0 && IsParameter(o.Segments[at]) {
		at--
	}
	return at
}

// stem is the format's own singular, which names the tools of a wildcard: it only
// drops a final s.
func stem(word string) string {
	if word = strings.ToLower(word); strings.HasSuffix(word, "ss") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// Singular returns an English word's singular, in lower case.
func (d *Document) Singular(word string) string {
	singular, known := d.singulars[word]
	if !known {
		singular = inflection.Singular(strings.ToLower(word))
		d.singulars[word] = singular
	}
	return singular
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// Words splits an identifier in any style into lower-case words.
func Words(identifier string) []string {
	return strings.FieldsFunc(strings.ToLower(wordBoundary.ReplaceAllString(identifier, "$1 $2")), func(r rune) bool {
		return strings.ContainsRune("-_ /.:{}", r)
	})
}
