package glob

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// An automaton is the steps of one glob or of several, each closed by an end step.
type automaton []step

// A step takes one character of a set, or for a star any number of them.
type step struct {
	ranges  [][2]rune
	negated bool
	noSlash bool
	star    bool
	end     bool
	// splits marks a star that may stop inside a character.
	splits bool
}

func (s step) takes(r rune) bool {
	listed := slices.ContainsFunc(s.ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
	return listed != s.negated && (r != '/' || !s.noSlash)
}

// parse returns no steps for a malformed glob.
func parse(glob string) automaton {
	if _, err := path.Match(glob, ""); err != nil {
		return nil
	}
	rest := []rune(glob)
	skip := func(r rune) bool {
		found := rest[0] == r
		if found {
			rest = rest[1:]
		}
		return found
	}
	literal := func() (r rune) {
		skip('\\')
		r, rest = rest[0], rest[1:]
		return r
	}
	var steps automaton
	for len(rest) > 0 {
		var s step
		switch {
		case skip('*'):
			s = step{negated: true, noSlash: true, star: true}
		case skip('?'):
			s = step{negated: true, noSlash: true}
		case skip('['):
			for s.negated = skip('^'); !skip(']'); {
				low := literal()
				high := low
				if skip('-') {
					high = literal()
				}
				s.ranges = append(s.ranges, [2]rune{low, high})
			}
		default:
			r := literal()
			s.ranges = [][2]rune{{r, r}}
		}
		steps = append(steps, s)
	}
	return append(steps, step{end: true})
}

// atLeast makes a glob accept nothing that path.Match would refuse. Between two
// stars, that may give up before it tries a class on a slash.
func (a automaton) atLeast() automaton {
	isStar := func(s step) bool { return s.star }
	for i, s := range a {
		onlySlash := !s.negated && slices.Equal(s.ranges, [][2]rune{{'/', '/'}})
		if !onlySlash && slices.ContainsFunc(a[:i], isStar) && slices.ContainsFunc(a[i:], isStar) {
			a[i].noSlash = true
		}
	}
	return a
}

// atMost makes a glob accept all that path.Match would. There a star skips bytes,
// and each byte that it leaves of a character reads as U+FFFD.
func (a automaton) atMost() automaton {
	for i := range a {
		a[i].splits = a[i].star
	}
	return a
}

// alphabet returns one character of each kind that the steps can tell apart.
func (a automaton) alphabet() []rune {
	firsts := []rune{0, '/', '/' + 1, 0x80, 0x800, 0xE000, 0x10000}
	for _, s := range a {
		for _, span := range s.ranges {
			firsts = append(firsts, span[0], span[1]+1)
		}
	}
	slices.Sort(firsts)
	return slices.DeleteFunc(slices.Compact(firsts), func(r rune) bool { return !utf8.ValidRune(r) })
}

// states holds a byte for each step: 1 if the text so far can have led up to it.
type states string

func (s states) any() bool { return strings.IndexByte(string(s), 1) >= 0 }

func (a automaton) start() states {
	reached := make([]byte, len(a))
	for i := range a {
		if i == 0 || a[i-1].end {
			reached[i] = 1
		}
	}
	return a.skipStars(reached)
}

func (a automaton) next(from states, r rune) states {
	reached := make([]byte, len(a))
	for i, s := range a {
		switch {
		case from[i] == 0 || !s.takes(r):
		case !s.star:
			reached[i+1] = 1
		default:
			reached[i] = 1
			for j, left := i+1, utf8.RuneLen(r)-1; s.splits && left > 0 && a[j].takes(utf8.RuneError); j++ {
				if reached[j+1] = 1; a[j].star {
					reached[j] = 1
				} else {
					left--
				}
			}
		}
	}
	return a.skipStars(reached)
}

func (a automaton) skipStars(reached []byte) states {
	for i, s := range a {
		if s.star && reached[i] == 1 {
			reached[i+1] = 1
		}
	}
	return states(reached)
}

func (a automaton) accepts(at states) bool {
	for i, s := range a {
		if s.end && at[i] == 1 {
			return true
		}
	}
	return false
}
