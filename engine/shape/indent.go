package shape

import "strings"

// Indentation could make a small reply that nests deeply swell with the square of its
// size. So it stops at a depth, and once the text has grown by a factor and an allowance.
const (
	maxIndent                      = 32
	maxSwelling, swellingAllowance = 3, 1 << 20
)

var margins = "\n" + strings.Repeat("  ", maxIndent)

// appendIndented writes the next value with two spaces for each level.
func appendIndented(dst []byte, c *cursor, depth int) []byte {
	if !c.atContainer() || depth == maxIndent {
		return append(dst, c.value()...)
	}
	dst = append(dst, c.peek())
	empty := true
	for at := range c.entries() {
		if !empty {
			dst = append(dst, ',')
		}
		dst, empty = appendMargin(dst, c, depth+1), false
		if at.name != nil {
			dst = append(append(dst, at.name...), ':', ' ')
		}
		dst = appendIndented(dst, c, depth+1)
	}
	if !empty {
		dst = appendMargin(dst, c, depth)
	}
	return append(dst, c.json[c.at-1])
}

func appendMargin(dst []byte, c *cursor, depth int) []byte {
	if len(dst) > maxSwelling*len(c.json)+swellingAllowance {
		return dst
	}
	return append(dst, margins[:1+2*depth]...)
}
