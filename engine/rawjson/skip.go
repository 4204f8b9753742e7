package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// These functions find their way through JSON that has been validated. They are
// faster than a decoder because they check nothing again. Given anything else, they
// return nonsense, but move forward and stay within the text.

// The classes of byte that matter outside strings.
const (
	filler = iota + 1
	quote
	opener
	closer
)

var classes = [256]byte{
	' ': filler, '\t': filler, '\r': filler, '\n': filler, ',': filler, ':': filler,
	'"': quote, '{': opener, '[': opener, '}': closer, ']': closer,
}

// SkipFiller returns where the next value starts, or the enclosing container ends.
func SkipFiller(json []byte, at int) int {
	for at < len(json) && classes[json[at]] == filler {
		at++
	}
	return at
}

// SkipValue returns the end of the value that starts at an offset.
func SkipValue(json []byte, at int) int {
	switch classes[json[at]] {
	case quote:
		at, _ = SkipString(json, at)
	case opener:
		at, _ = skipContainer(json, at)
	default:
		for at++; at < len(json) && classes[json[at]] == 0; {
			at++
		}
	}
	return at
}

// SkipString also reports whether the string holds a backslash. It reads eight bytes
// at a time, since most strings are too short for bytes.IndexByte to repay its call.
func SkipString(json []byte, start int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at := start + 1; at < len(json); {
		if at+8 <= len(json) {
			word := binary.LittleEndian.Uint64(json[at:])
			quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
			// Subtracting one sets the high bit of a byte that was zero.
			found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs
			if found == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(found) / 8
		}
		switch json[at] {
		case '"':
			return at + 1, escaped
		case '\\':
			at, escaped = at+1, true
		}
		at++
	}
	return len(json), escaped
}

func skipContainer(json []byte, at int) (end, deepest int) {
	for depth := 0; at < len(json); {
		switch classes[json[at]] {
		case quote:
			at, _ = SkipString(json, at)
			continue
		case opener:
			depth++
			deepest = max(deepest, depth)
		case closer:
			if depth--; depth == 0 {
				return at + 1, deepest
			}
		}
		at++
	}
	return len(json), deepest
}

// next returns the first value from an offset on, and its end. It returns nil at the end of the container.
func next(json []byte, at int) (value []byte, end int) {
	if at = SkipFiller(json, at); at >= len(json) || classes[json[at]] == closer {
		return nil, at
	}
	end = SkipValue(json, at)
	return json[at:end:end], end
}
