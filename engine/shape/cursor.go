package shape

import (
	"iter"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// cursor moves through JSON that has already been validated. Every rule reads a
// reply through one, front to back, and none builds a tree.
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
	c.at = rawjson.SkipFiller(c.json, c.at)
	return c.json[c.at]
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
				c.at, e.escaped = rawjson.SkipString(c.json, c.at)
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
	start := rawjson.SkipFiller(c.json, c.at)
	c.at = rawjson.SkipValue(c.json, start)
	return c.json[start:c.at]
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

// length reads a container, and counts its entries.
func (c *cursor) length() (count int) {
	for range c.entries() {
		c.value()
		count++
	}
	return count
}
