package pdftext

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// toReadingOrder undoes the left-to-right order in which Arabic and Hebrew are drawn.
func toReadingOrder(line []piece) {
	leftward := count(line, isLeftward)
	if leftward == 0 {
		return
	}
	slices.SortStableFunc(line, func(a, b piece) int { return cmp.Compare(a.x, b.x) })
	if leftward > count(line, isRightward) {
		slices.Reverse(line)
		reverseRuns(line, isRightward, isLeftward)
	} else {
		reverseRuns(line, isLeftward, isRightward)
	}
}

// reverseRuns reverses each stretch that starts and ends with a member, and holds no stranger.
func reverseRuns(line []piece, member, stranger func(string) bool) {
	for start := 0; start < len(line); start++ {
		if member(line[start].text) {
			end := start
			for i := start; i < len(line) && !stranger(line[i].text); i++ {
				if member(line[i].text) {
					end = i
				}
			}
			slices.Reverse(line[start : end+1])
			start = end
		}
	}
}

func count(line []piece, test func(string) bool) (n int) {
	for _, glyph := range line {
		if test(glyph.text) {
			n++
		}
	}
	return n
}

func isLeftward(glyph string) bool {
	properties, _ := bidi.LookupString(glyph)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}

func isRightward(glyph string) bool {
	r, _ := utf8.DecodeRuneInString(glyph)
	return unicode.IsDigit(r) || unicode.IsLetter(r) && !isLeftward(glyph)
}
