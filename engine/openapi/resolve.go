package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Find returns the operations that a verb and a resource name by convention. More
// than one is a tie.
func (d *Document) Find(verb, resource string) []*Operation {
	if found := d.findNamed(verb, resource); found != nil {
		return found
	}
	t := targetOf(verb, resource)
	return d.byRoute(t, d.mentioning(t.leaf))
}

// findNamed looks among the operations that have an id.
func (d *Document) findNamed(verb, resource string) []*Operation {
	named := func(word string) []*Operation {
		return where(d.mentioning(word), func(o *Operation) bool { return o.ID != "" })
	}
	t := targetOf(verb, resource)
	if found := d.byRoute(t, named(t.leaf)); found != nil {
		return found
	}
	return d.byWords(verb, resource, where(named(resource), func(o *Operation) bool { return t.anyMethod || slices.Contains(t.methods, o.Method) }))
}

func (d *Document) byRoute(t target, among []*Operation) []*Operation {
	for _, singular := range []func(string) string{stem, d.Singular} {
		for _, method := range t.methods {
			found := where(among, func(o *Operation) bool { return o.Method == method && t.describes(o, singular) })
			if t.shape != search {
				found = prefer(found, func(o *Operation) bool {
					name := o.Segments[o.naming(t.shape)]
					return singular(name) != strings.ToLower(name)
				})
			}
			if found != nil {
				return shortest(found)
			}
		}
	}
	return nil
}

func (t target) describes(o *Operation, singular func(string) string) bool {
	at := o.naming(t.shape)
	if at < 0 || singular(o.Segments[at]) != singular(t.leaf) {
		return false
	}
	ancestors := t.ancestors
	for _, segment := range o.Segments[:at] {
		if len(ancestors) > 0 && singular(segment) == singular(ancestors[0]) {
			ancestors = ancestors[1:]
		}
	}
	return len(ancestors) == 0
}

func (d *Document) byWords(verb, resource string, among []*Operation) []*Operation {
	verbWords := Words(verb)
	for _, singular := range []func(string) string{stem, d.Singular} {
		found := where(among, func(o *Operation) bool {
			return !slices.ContainsFunc(verbWords, func(word string) bool { return !slices.Contains(o.idWords, word) }) &&
				slices.ContainsFunc(o.idWords, func(word string) bool { return singular(word) == singular(resource) })
		})
		exactly := wordSet(append(slices.Clip(verbWords), resource), singular)
		if found = prefer(found, func(o *Operation) bool { return slices.Equal(wordSet(o.idWords, singular), exactly) }); found != nil {
			return shortest(found)
		}
	}
	return nil
}

func wordSet(words []string, singular func(string) string) []string {
	set := make([]string, len(words))
	for i, word := range words {
		set[i] = singular(word)
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func where(operations []*Operation, keep func(*Operation) bool) (kept []*Operation) {
	for _, o := range operations {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// prefer keeps the better operations, unless there are none.
func prefer(operations []*Operation, better func(*Operation) bool) []*Operation {
	if kept := where(operations, better); kept != nil {
		return kept
	}
	return operations
}

func shortest(operations []*Operation) []*Operation {
	least := slices.MinFunc(operations, func(a, b *Operation) int { return len(a.Segments) - len(b.Segments) })
	return where(operations, func(o *Operation) bool { return len(o.Segments) == len(least.Segments) })
}

// Expansion is one of the resources that a wildcard stands for.
type Expansion struct {
	Resource  string
	Operation *Operation
}

// TakesWildcard reports whether a verb can have "*" as its resource.
func TakesWildcard(verb string) bool {
	_, ok := resourceVerbs[verb]
	return ok
}

// Expand returns, sorted, each resource for which the verb finds exactly one operation.
func (d *Document) Expand(verb string) (expansions []Expansion) {
	var names []string
	for _, o := range d.Operations {
		if at := o.naming(resourceVerbs[verb].shape); at >= 0 {
			names = append(names, o.Segments[at])
		}
	}
	for _, name := range wordSet(names, stem) {
		if found := d.findNamed(verb, name); len(found) == 1 {
			expansions = append(expansions, Expansion{name, found[0]})
		}
	}
	return expansions
}

// Denied returns the operations that a denial of the verb and resource binds. A
// tie binds them all. A wildcard binds all that the verb could mean, including
// those that no name would find.
func (d *Document) Denied(verb, resource string) []*Operation {
	t := targetOf(verb, resource)
	if resource != "*" {
		return slices.Concat(d.Find(verb, resource), d.byRoute(t, d.mentioning(t.leaf)))
	}
	return where(d.Operations, func(o *Operation) bool {
		// GET is both `get` and `list`, and a PUT that is not on an item is `set`.
		byShape := o.Method == http.MethodGet || o.Method == http.MethodPut && t.shape == item
		isItem := len(o.Segments) > 0 && strings.Contains(o.Segments[len(o.Segments)-1], "{")
		return slices.Contains(t.methods, o.Method) && (!byShape || isItem == (t.shape == item))
	})
}

// Nearest returns the few operations that most resemble a verb and some words.
func (d *Document) Nearest(verb, words string) []*Operation {
	const few = 5
	t, wanted := targetOf(verb, ""), wordSet(Words(verb+" "+words), stem)
	scores := map[*Operation]int{}
	for _, o := range d.Operations {
		known := wordSet(slices.Concat(o.idWords, Words(o.Path)), stem)
		for _, word := range wanted {
			if slices.Contains(known, word) {
				scores[o] += 4
			} else if len(word) > 3 && slices.ContainsFunc(known, func(other string) bool { return resembles(word, other) }) {
				scores[o] += 3
			}
		}
		if !t.anyMethod && slices.Contains(t.methods, o.Method) {
			scores[o] += 2
		}
	}
	return slices.SortedStableFunc(slices.Values(d.Operations), func(a, b *Operation) int {
		return cmp.Or(scores[b]-scores[a], len(a.Segments)-len(b.Segments))
	})[:min(few, len(d.Operations))]
}

func resembles(a, b string) bool {
	const slips = 2
	return max(len(a)-len(b), len(b)-len(a)) <= slips && max(len(a), len(b)) < 64 && levenshtein.ComputeDistance(a, b) <= slips
}
