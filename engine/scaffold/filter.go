package scaffold

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

// AllMethods chooses every method when it is among Filter.Methods.
const AllMethods = "all"

// Filter chooses the operations that match one entry of each list that is given.
type Filter struct {
	Tags []string
	// Paths are globs. Each chooses the paths that it matches, and those below them.
	Paths []string
	// Methods are GET and HEAD unless given.
	Methods []string
}

func (f Filter) choose(operations []*openapi.Operation) (chosen []*openapi.Operation, err error) {
	if err := f.check(operations); err != nil {
		return nil, err
	}
	methods := f.Methods
	if len(methods) == 0 {
		methods = []string{http.MethodGet, http.MethodHead}
	}
	for _, o := range operations {
		if (holds(methods, o.Method) || holds(methods, AllMethods)) &&
			(len(f.Tags) == 0 || slices.ContainsFunc(o.Tags, func(tag string) bool { return holds(f.Tags, tag) })) &&
			(len(f.Paths) == 0 || slices.ContainsFunc(f.Paths, func(glob string) bool { return isUnder(o, glob) })) {
			chosen = append(chosen, o)
		}
	}
	if chosen == nil {
		return nil, errors.New("no operation matches all the filters; unless methods are named, only those that read are chosen")
	}
	return chosen, nil
}

// check refuses an entry that matches nothing, which would otherwise go unnoticed beside one that does.
func (f Filter) check(operations []*openapi.Operation) error {
	var tags []string
	for _, o := range operations {
		tags = append(tags, o.Tags...)
	}
	slices.Sort(tags)
	for _, tag := range f.Tags {
		if !holds(tags, tag) {
			return fmt.Errorf("no operation has the tag `%s`; %s", tag, oneLine(diagnostic.Suggest(tag, slices.Compact(tags))))
		}
	}
	for _, method := range f.Methods {
		if known := append(slices.Clip(openapi.Methods), AllMethods); !holds(known, method) {
			return fmt.Errorf("`%s` is not a method; %s", method, diagnostic.Suggest(strings.ToUpper(method), known))
		}
	}
	for _, glob := range f.Paths {
		if !slices.ContainsFunc(operations, func(o *openapi.Operation) bool { return isUnder(o, glob) }) {
			return fmt.Errorf("no path matches `%s`; spell it as the document does, with `*` for any one segment", glob)
		}
	}
	return nil
}

func holds(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func isUnder(o *openapi.Operation, glob string) bool {
	glob = strings.Trim(glob, "/")
	depth := min(strings.Count(glob, "/")+1, len(o.Segments))
	matched, _ := path.Match(glob, strings.Join(o.Segments[:depth], "/")) // A malformed glob matches nothing.
	return matched || glob == ""
}
