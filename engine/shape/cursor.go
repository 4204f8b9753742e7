package shape

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// cursor moves through JSON that has already been validated. Every rule reads a
// reply through one, front to back, and none builds a tree. It is faster than a
// decoder's tokens because it checks nothing again.
type cursor struct {
	json []byte
	at   int
}

// entry is a member of an object, or an element of an array.
type entry struct {
	// name is a member's, in its quotes. An element has none.
	name []byte
	// index counts the entries before this one.
	index int
	// start is the offset of the name, or of the element.
	start int
	// escaped is set when the name holds a backslash.
	escaped bool
}

// key returns a member's name without its quotes and escapes, or nil for an element.
func (e *entry) key() []byte {
	switch {
	case e.escaped:
		return []byte(rawjson.Text(e.name))
	case e.name == nil:
		return nil
	}
	return e.name[1 : len(e.name)-1]
}

// peek moves to the next value, or to the end of the enclosing container, and
// returns its first byte.
func (c *cursor) peek() byte {
	json, at := c.json, c.at
	for classes[json[at]] == filler {
		at++
	}
	c.at = at
	return json[at]
}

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

func (c *cursor) atContainer() bool { return isOpener(c.peek()) }

func isOpener(b byte) bool { return b == '{' || b == '[' }

// entries enters a container, and stops at each of its values for the caller to read.
func (c *cursor) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		isObject := c.peek() == '{'
		c.at++
		for index := 0; ; index++ {
			if b := c.peek(); b == '}' || b == ']' {
				c.at++
				return
			}
			e := entry{index: index, start: c.at}
			if isObject {
				c.at, e.escaped = endOfString(c.json, c.at)
				e.name = c.json[e.start:c.at]
			}
			if !yield(e) {
				return
			}
		}
	}
}

// value reads the next value whole.
func (c *cursor) value() []byte {
	first := c.peek()
	json, start := c.json, c.at
	switch {
	case first == '"':
		c.at, _ = endOfString(json, start)
	case isOpener(first):
		c.at = endOfContainer(json, start)
	default:
		end := start
		for end < len(json) && classes[json[end]] == 0 {
			end++
		}
		c.at = end
	}
	return json[start:c.at]
}

// member looks ahead into the next value, an object, and returns one of its values or nil.
func (c cursor) member(key string) []byte {
	for e := range c.entries() {
		if value := c.value(); string(e.key()) == key {
			return value
		}
	}
	return nil
}

// endOfString looks for a quote or a backslash eight bytes at a time. Most strings
// are too short for bytes.IndexByte to repay its call.
func endOfString(json []byte, start int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at := start + 1; ; {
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
}

func endOfContainer(json []byte, at int) int {
	for depth := 0; ; {
		switch classes[json[at]] {
		case quote:
			at, _ = endOfString(json, at)
			continue
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return at + 1
			}
		}
		at++
	}
}

// length reads a container, and counts its entries.
func (c *cursor) length() (count int) {
	for range c.entries() {
		c.value()
		count++
	}
	return count
}
