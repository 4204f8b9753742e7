// Package glob decides whether some of path.Match's patterns allow no more than others.
package glob

import (
	"slices"
	"unicode/utf8"
)

// maxWork bounds the search, which some patterns would make exponential.
const maxWork = 1 << 24

// Within reports whether all UTF-8 text that matches one of the inner globs also
// matches one of the outer. A malformed glob matches nothing.
//
// It is never wrongly true. It can be wrongly false for globs too intricate to
// search, and where `?` or `[...]` comes after a `*`: there path.Match can split
// a character, and does not backtrack.
func Within(inner, outer []string) bool {
	var allowed automaton
	for _, glob := range outer {
		if utf8.ValidString(glob) {
			allowed = append(allowed, parse(glob).atLeast()...)
		}
	}
	for _, glob := range inner {
		if !slices.Contains(outer, glob) && (!utf8.ValidString(glob) || !contains(allowed, parse(glob).atMost())) {
			return false
		}
	}
	return true
}

// contains runs both automata over all texts at once, looking for one that only
// inner accepts.
func contains(outer, inner automaton) bool {
	type pair struct{ inner, outer states }
	alphabet := slices.Concat(outer, inner).alphabet()
	queue := []pair{{inner.start(), outer.start()}}
	seen := map[pair]bool{queue[0]: true}
	for work := 0; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if inner.accepts(at.inner) && !outer.accepts(at.outer) {
			return false
		}
		for _, r := range alphabet {
			next := pair{inner: inner.next(at.inner, r)}
			if work += len(inner); next.inner.any() {
				next.outer = outer.next(at.outer, r)
				if work += len(outer); !seen[next] {
					seen[next] = true
					queue = append(queue, next)
				}
			}
			if work > maxWork {
				return false
			}
		}
	}
	return true
}
