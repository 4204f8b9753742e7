package route

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// rank orders segments as routers try them, the most particular last.
type rank int

const (
	spanning rank = iota // {path...}
	whole                // {id}
	partial              // {id}.diff
	literal
)

// Segment is a part of a route between slashes.
type Segment struct {
	text string
	rank rank
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// Segments takes a route apart. spans says whether a placeholder may fill several segments.
func Segments(path string, spans func(placeholder string) bool) (segments []Segment) {
	for text := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		s := Segment{text, partial}
		switch first := placeholder.FindString(text); {
		case first == "":
			s.rank = literal
		case spans(first):
			s.rank = spanning
		case first == text:
			s.rank = whole
		}
		segments = append(segments, s)
	}
	return segments
}

// Tree holds routes by their segments, so that a search meets only those that could
// share an address with its own. The zero value is empty. Not even searches may run at once.
type Tree[T any] struct {
	values   []T
	branches map[Segment]*Tree[T]
	// joined is the branches that take one segment, as one tree, once a search has needed that.
	joined *Tree[T]
}

// Add puts a value at a route.
func (t *Tree[T]) Add(route []Segment, value T) {
	for _, s := range route {
		if t.branches == nil {
			t.branches = map[Segment]*Tree[T]{}
		}
		key := s.key()
		t.joined = nil
		if t.branches[key] == nil {
			t.branches[key] = new(Tree[T])
		}
		t = t.branches[key]
	}
	t.values = append(t.values, value)
}

func (s Segment) key() Segment {
	if s.rank == literal {
		return Segment{strings.ToLower(s.text), literal}
	}
	return Segment{rank: s.rank}
}

// Near returns, in no order, the values whose routes may overlap this one.
func (t *Tree[T]) Near(route []Segment) (values []T) {
	switch {
	case t == nil:
		return nil
	case len(route) == 0:
		return append(values, t.values...)
	case route[0].rank == spanning:
		return t.all()
	}
	values = t.branches[Segment{rank: spanning}].all()
	if route[0].rank == literal {
		for _, key := range []Segment{route[0].key(), {rank: partial}, {rank: whole}} {
			values = append(values, t.branches[key].Near(route[1:])...)
		}
		return values
	}
	if t.joined == nil {
		var branches []*Tree[T]
		for key, branch := range t.branches {
			if key.rank != spanning {
				branches = append(branches, branch)
			}
		}
		t.joined = join(branches)
	}
	return append(values, t.joined.Near(route[1:])...)
}

// join returns one tree with the routes of all. It shares the branches that only one of them has.
func join[T any](trees []*Tree[T]) *Tree[T] {
	if len(trees) == 1 {
		return trees[0]
	}
	joined, byKey := &Tree[T]{branches: map[Segment]*Tree[T]{}}, map[Segment][]*Tree[T]{}
	for _, tree := range trees {
		joined.values = append(joined.values, tree.values...)
		for key, branch := range tree.branches {
			byKey[key] = append(byKey[key], branch)
		}
	}
	for key, branches := range byKey {
		joined.branches[key] = join(branches)
	}
	return joined
}

// Over returns the values whose routes may cover this one. It meets far fewer than Near.
func (t *Tree[T]) Over(route []Segment) []T {
	written := make([]Segment, len(route))
	for i, s := range route {
		written[i] = Segment{s.text, literal}
	}
	return t.Near(written)
}

func (t *Tree[T]) all() (values []T) {
	if t == nil {
		return nil
	}
	for _, branch := range t.branches {
		values = append(values, branch.all()...)
	}
	return append(values, t.values...)
}

// Outranks reports whether an upstream would choose their route over ours for some
// of our values: /issues/comments takes the id "comments" from /issues/{id}.
func Outranks(theirs, ours []Segment, isInteger func(placeholder string) bool) bool {
	ahead := false
	for i := range min(len(theirs), len(ours)) {
		their, our := theirs[i], ours[i]
		switch {
		case our.rank == spanning:
			return ahead && len(theirs) >= len(ours) || particulars(theirs[i:]) > particulars(ours[i:])
		case their.rank == spanning:
			return ahead
		case their.rank == literal && our.rank == literal && !strings.EqualFold(their.text, our.text),
			their.rank == literal && our.rank == whole && !isNumber(their.text) && isInteger(our.text),
			their.rank < our.rank && !ahead:
			return false
		}
		ahead = ahead || their.rank > our.rank
	}
	return ahead && len(theirs) == len(ours)
}

// Covers reports whether every address of our route is one of theirs too, as those
// of /repos/acme/{repo} are of /repos/{owner}/{repo}.
func Covers(theirs, ours []Segment) bool {
	for i, their := range theirs[:min(len(theirs), len(ours))] {
		if rest := theirs[i+1:]; their.rank == spanning {
			return len(ours) >= len(theirs) && Covers(rest, ours[len(ours)-len(rest):])
		}
		if !their.covers(ours[i]) {
			return false
		}
	}
	return len(theirs) == len(ours)
}

func (s Segment) covers(other Segment) bool {
	if s.rank == partial && other.rank >= partial {
		fits, _ := path.Match(strings.ToLower(placeholder.ReplaceAllString(s.text, "?*")), strings.ToLower(other.text))
		return fits
	}
	return s.rank == whole && other.rank != spanning || s.rank == literal && strings.EqualFold(s.text, other.text)
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func particulars(segments []Segment) (count int) {
	for _, s := range segments {
		if s.rank >= partial {
			count++
		}
	}
	return count
}
