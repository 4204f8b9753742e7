package shape

import (
	"bytes"
	"iter"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// cursor moves through JSON that has already been validated. Every rule reads a
// reply through one, front to back, and none builds a tree. It is several times
// faster than a decoder because it checks nothing again.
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
}

// key returns a member's name without its quotes and escapes.
func (e entry) key() []byte {
	if bytes.IndexByte(e.name, '\\') >= 0 {
		return []byte(rawjson.Text(e.name))
	}
	return e.name[1 : len(e.name)-1]
}

// peek moves to the next value, or to the end of the enclosing container, and
// returns its first byte.
func (c *cursor) peek() byte {
	for ; ; c.at++ {
		if b := c.json[c.at]; b > ' ' && b != ',' && b != ':' {
			return b
		}
	}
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
				c.at = endOfString(c.json, c.at)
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
		c.at = endOfString(json, start)
	case isOpener(first):
		c.at = endOfContainer(json, start)
	default:
		end := start
		for end < len(json) && json[end] > ' ' && json[end] != ',' && json[end] != '}' && json[end] != ']' {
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

// shortString is how many bytes are quicker to walk than to hand to bytes.IndexByte.
const shortString = 12

func endOfString(json []byte, start int) int {
	at := start + 1
	for stop := at + shortString; at < stop; at++ {
		switch json[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	for {
		at += bytes.IndexByte(json[at:], '"') + 1
		backslashes := 0
		for json[at-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

func endOfContainer(json []byte, at int) int {
	for depth := 0; ; at++ {
		switch json[at] {
		case '"':
			at = endOfString(json, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
