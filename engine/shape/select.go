package shape

import (
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// apply returns what the selection finds in a value, or null.
func (s *selection) apply(value []byte) []byte {
	if selected, found := s.appendFrom(nil, cursor{json: value}, s.path); found {
		return selected
	}
	return []byte("null")
}

// appendFrom follows what is left of the path from c. It appends nothing unless
// it finds a value.
func (s *selection) appendFrom(dst []byte, c cursor, path []step) ([]byte, bool) {
	for i, next := range path {
		if c.peek() == '[' && next.key == "length" && i == len(path)-1 && s.each == nil {
			return strconv.AppendInt(dst, int64(c.length()), 10), true
		}
		if !c.descend(next) {
			return dst, false
		}
	}
	return s.appendNext(dst, &c)
}

// appendNext reads the value at the end of the path.
func (s *selection) appendNext(dst []byte, c *cursor) ([]byte, bool) {
	switch {
	case s.fields != nil:
		return s.appendFields(dst, c), true
	case s.each == nil:
		return append(dst, c.value()...), true
	case c.peek() != '[':
		c.value()
		return dst, false
	}
	dst = append(dst, '[')
	for range c.entries() {
		var longer []byte
		var found bool
		if len(s.each.path) == 0 {
			longer, found = s.each.appendNext(rawjson.AppendComma(dst), c)
		} else {
			longer, found = s.each.appendFrom(rawjson.AppendComma(dst), cursor{json: c.value()}, s.each.path)
		}
		if found {
			dst = longer
		}
	}
	return append(dst, ']'), true
}

// appendFields reads an object once, however many fields are taken from it.
func (s *selection) appendFields(dst []byte, c *cursor) []byte {
	whole := *c
	var few [16][]byte
	values := append(few[:0], make([][]byte, len(s.fields))...)
	isObject := c.peek() == '{'
	if isObject {
		for at := range c.entries() {
			key, value := at.key(), c.value()
			for i, f := range s.fields {
				if len(f.path) > 0 && f.path[0].key == string(key) && values[i] == nil {
					values[i] = value
				}
			}
		}
	} else {
		c.value()
	}
	dst = append(dst, '{')
	for i, f := range s.fields {
		longer, found := append(rawjson.AppendComma(dst), f.name...), false
		switch {
		case !isObject:
			longer, found = f.appendFrom(longer, whole, f.path)
		case values[i] != nil && len(f.path) == 1 && f.each == nil:
			longer, found = append(longer, values[i]...), true
		case values[i] != nil:
			longer, found = f.appendFrom(longer, cursor{json: values[i]}, f.path[1:])
		}
		if found {
			dst = longer
		}
	}
	return append(dst, '}')
}

// descend moves to the value that is one step into the next, if there is one.
func (c *cursor) descend(next step) bool {
	if !c.atContainer() {
		return false
	}
	for at := range c.entries() {
		if at.name == nil && at.index == next.index || at.name != nil && string(at.key()) == next.key {
			return true
		}
		c.value()
	}
	return false
}

// length reads a container, and counts its entries.
func (c *cursor) length() (count int) {
	for range c.entries() {
		c.value()
		count++
	}
	return count
}
