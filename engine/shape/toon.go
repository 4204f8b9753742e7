package shape

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// toon writes JSON in TOON, a notation that names the keys of uniform rows once.
// Its delimiter is `|`.
type toon struct {
	text []byte
	// unfit is set by a value that TOON cannot hold, or that nests too deeply.
	unfit bool
}

// encodeTOON takes an object or an array.
func encodeTOON(value []byte) ([]byte, bool) {
	var t toon
	if value[0] == '[' {
		t.array(value, 0)
		return t.text, !t.unfit
	}
	t.members(value, 0, false)
	return bytes.TrimPrefix(t.text, []byte("\n")), !t.unfit && len(t.text) > 0
}

func (t *toon) line(depth int) {
	if t.unfit = t.unfit || depth > maxIndent; !t.unfit {
		t.text = append(t.text, margins[:1+2*depth]...)
	}
}

// members starts each on a line of its own, but for the first of a list item.
func (t *toon) members(object []byte, depth int, inList bool) {
	c := cursor{json: object}
	for at := range c.entries() {
		if at.index == 0 && inList {
			t.text = append(t.text, ' ')
		} else if t.line(depth); t.unfit {
			return
		}
		t.key(at.key())
		switch value := c.value(); value[0] {
		case '[':
			t.array(value, depth)
		case '{':
			t.text = append(t.text, ':')
			t.members(value, depth+1, false)
		default:
			t.text = append(t.text, ':', ' ')
			t.scalar(value)
		}
	}
}

func (t *toon) array(array []byte, depth int) {
	length, columns, flat := survey(array)
	if bytes.HasSuffix(t.text, []byte("- ")) {
		columns = nil // A table needs a key, except at the root.
	}
	t.text = append(strconv.AppendInt(append(t.text, '['), int64(length), 10), "|]"...)
	for i, column := range columns {
		t.text = append(t.text, "{|"[min(i, 1)])
		t.key(column)
	}
	if columns != nil {
		t.text = append(t.text, '}')
	}
	t.text = append(t.text, ':')
	c := cursor{json: array}
	for at := range c.entries() {
		if flat {
			t.text = append(t.text, " |"[min(at.index, 1)])
			t.scalar(c.value())
			continue
		}
		if t.line(depth + 1); t.unfit {
			return
		}
		if columns == nil {
			t.item(c.value(), depth+1)
			continue
		}
		for cell := range c.entries() {
			if cell.index > 0 {
				t.text = append(t.text, '|')
			}
			t.scalar(c.value())
		}
	}
}

func (t *toon) item(value []byte, depth int) {
	switch t.text = append(t.text, '-'); value[0] {
	case '{':
		t.members(value, depth+1, true)
	case '[':
		t.text = append(t.text, ' ')
		t.array(value, depth)
	default:
		t.text = append(t.text, ' ')
		t.scalar(value)
	}
}

// survey returns columns if every element is an object of scalars with the same
// keys in the same order. An array is flat if it holds only scalars.
func survey(array []byte) (length int, columns [][]byte, flat bool) {
	c, tabular := cursor{json: array}, true
	var keys [][]byte
	flat = true
	for at := range c.entries() {
		length, flat = length+1, flat && !c.atContainer()
		if tabular = tabular && c.peek() == '{'; !tabular {
			c.value()
			continue
		}
		keys = keys[:0]
		for cell := range c.entries() {
			keys, tabular = append(keys, cell.key()), tabular && !c.atContainer()
			c.value()
		}
		if at.index == 0 {
			columns = slices.Clone(keys)
		}
		tabular = tabular && len(keys) > 0 && slices.EqualFunc(keys, columns, bytes.Equal)
	}
	if !tabular {
		columns = nil
	}
	return length, columns, flat
}

var (
	bareKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]*$`)
	// otherScalar matches text that, without quotes, would read as something else.
	otherScalar = regexp.MustCompile(`^(true|false|null|[-#].*|\+?\d+(\.\d+)?([eE][+-]?\d+)?)$`)
)

func (t *toon) key(key []byte) { t.write(key, !bareKey.Match(key)) }

func (t *toon) scalar(value []byte) {
	if value[0] != '"' {
		t.text = append(t.text, value...)
		return
	}
	text := []byte(rawjson.Text(value))
	t.write(text, len(text) == 0 || len(bytes.TrimSpace(text)) < len(text) ||
		bytes.ContainsAny(text, ":\"\\[]{}|\n\r\t") || otherScalar.Match(text))
}

func (t *toon) write(text []byte, quoted bool) {
	if quoted {
		t.text = append(t.text, '"')
	}
	for _, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			t.text = append(t.text, b)
		} else if i := bytes.IndexByte([]byte("\"\\\n\r\t"), b); i >= 0 {
			t.text = append(t.text, '\\', `"\nrt`[i])
		} else {
			t.unfit = true
		}
	}
	if quoted {
		t.text = append(t.text, '"')
	}
}
