package openapi

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

func (o *Operation) segments() []route.Segment {
	if o.route == nil {
		parameters, _ := o.parameters() // Without them each parameter counts as one segment.
		o.route = route.Segments(o.Path, func(written string) bool { return spans(written, parameters) })
	}
	return o.route
}

// rivals returns the routes that an upstream would choose over this one for some
// of its values: /issues/comments takes the id "comments" from /issues/{id}.
func (o *Operation) rivals(isInteger func(placeholder string) bool) (paths []string) {
	if !strings.Contains(o.Path, "{") {
		return nil
	}
	for _, other := range o.document.routes().Near(o.segments()) {
		if other.Method == o.Method && other != o && route.Outranks(other.segments(), o.segments(), isInteger) {
			paths = append(paths, other.Templates()...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, err := route.Parse(path)
		return err != nil // No value can be escaped into such a path.
	})
}

// maxSpellings bounds how many templates one route's enums may make.
const maxSpellings = 16

// Templates returns the route with its parameters unnamed. One that shares its
// segment is spelled out if it has an enum, or {sha}.{format} would claim "v1.2".
func (o *Operation) Templates() []string {
	parameters, _ := o.parameters()
	paths, rest := []string{""}, o.Path
	for _, written := range placeholder.FindAllString(o.Path, -1) {
		before, after, _ := strings.Cut(rest, written)
		p := pathParameter(parameters, nameIn(written)).source
		source, _ := o.document.follow(p.get("schema"))
		spellings := slices.Concat(p.get("enum").texts(), source.get("enum").texts())
		switch {
		case spans(written, parameters):
			spellings = []string{"{x...}"}
		case len(spellings) == 0 || len(spellings)*len(paths) > maxSpellings || slices.Contains(o.Segments, written):
			spellings = []string{"{x}"}
		}
		var longer []string
		for _, path := range paths {
			for _, spelling := range spellings {
				longer = append(longer, path+before+spelling)
			}
		}
		paths, rest = longer, after
	}
	for i := range paths {
		paths[i] += rest
	}
	return paths
}
