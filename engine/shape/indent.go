package shape

import "strings"

// maxIndent is the depth past which a value stays on one line. Otherwise a small
// reply that nests deeply would swell with the square of its size.
const maxIndent = 32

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
		dst, empty = append(dst, margins[:1+2*(depth+1)]...), false
		if at.name != nil {
			dst = append(append(dst, at.name...), ':', ' ')
		}
		dst = appendIndented(dst, c, depth+1)
	}
	if !empty {
		dst = append(dst, margins[:1+2*depth]...)
	}
	return append(dst, c.json[c.at-1])
}
