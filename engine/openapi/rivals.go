package openapi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// rank orders segments as routers try them, the most particular last.
type rank int

const (
	spanning rank = iota // {path...}
	whole                // {id}
	partial              // {id}.diff
	literal
)

type segment struct {
	text string
	rank rank
}

func (o *Operation) segments() []segment {
	if o.route != nil {
		return o.route
	}
	parameters, _ := o.parameters() // Without them each parameter counts as one segment.
	for _, text := range o.Segments {
		s := segment{text, partial}
		switch first := placeholder.FindString(text); {
		case first == "":
			s.rank = literal
		case spans(first, parameters):
			s.rank = spanning
		case first == text:
			s.rank = whole
		}
		o.route = append(o.route, s)
	}
	return o.route
}

// rivals returns the routes that an upstream would choose over this one for some
// of its values: /issues/comments takes the id "comments" from /issues/{id}.
func (o *Operation) rivals(isInteger func(placeholder string) bool) (paths []string) {
	if !strings.Contains(o.Path, "{") {
		return nil
	}
	for _, other := range o.document.Operations {
		if other.Method == o.Method && other != o && outranks(other.segments(), o.segments(), isInteger) {
			paths = append(paths, other.templates()...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, err := route.Parse(path)
		return err != nil // No value can be escaped into such a path.
	})
}

func outranks(theirs, ours []segment, isInteger func(string) bool) bool {
	ahead := false
	for i := range min(len(theirs), len(ours)) {
		their, our := theirs[i], ours[i]
		_, notNumber := strconv.Atoi(their.text)
		switch {
		case our.rank == spanning:
			return ahead && len(theirs) >= len(ours) || particulars(theirs[i:]) > particulars(ours[i:])
		case their.rank == spanning:
			return ahead
		case their.rank == literal && our.rank == literal && !strings.EqualFold(their.text, our.text),
			their.rank == literal && our.rank == whole && notNumber != nil && isInteger(our.text),
			their.rank < our.rank && !ahead:
			return false
		}
		ahead = ahead || their.rank > our.rank
	}
	return ahead && len(theirs) == len(ours)
}

func particulars(segments []segment) (count int) {
	for _, s := range segments {
		if s.rank >= partial {
			count++
		}
	}
	return count
}

// maxSpellings bounds how many templates one route's enums may make.
const maxSpellings = 16

// templates returns the route with its parameters unnamed. One that shares its
// segment is spelled out if it has an enum, or {sha}.{format} would claim "v1.2".
func (o *Operation) templates() []string {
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
