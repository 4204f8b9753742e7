package shape

import (
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// selector writes what a selection finds, in one pass. Each of its methods reads
// the next value, and reports whether it wrote anything. It enters a container only
// through into, which is where redaction has its say.
type selector struct {
	editor
	hiding *redaction
	// arrays are those that coverage will list.
	arrays report
	spare  []byte
}

// position is where a value stands: for the redaction, and in the result.
type position struct {
	begun []*pattern
	// path is nil within an array of the result, where coverage counts nothing.
	path []byte
}

// apply replaces a result with what the selection finds in it, or with null.
func (s *selection) apply(d *document, hiding *redaction, dst []byte) {
	w := selector{editor: editor{cursor: cursor{json: d.json}, edited: dst}, hiding: hiding}
	if !w.follow(s, s.path, position{hiding.start(), make([]byte, 0, 64)}) {
		w.edited = append(w.edited, "null"...)
	}
	d.replace(w.edited)
	d.coverage.Items, d.recount = w.arrays.lengths(), false
}

// into follows a path from an entry's value or, if that is hidden, from its stand-in.
func (w *selector) into(at *entry, s *selection, path []step, here position) bool {
	below, hidden := w.hiding.step(here.begun, at)
	if !hidden {
		return w.follow(s, path, position{below, here.path})
	}
	w.value()
	outer := w.cursor
	w.cursor = cursor{json: redacted}
	found := w.follow(s, path, position{})
	w.cursor = outer
	return found
}

func (w *selector) follow(s *selection, path []step, here position) (found bool) {
	switch first := w.peek(); {
	case len(path) == 0 && s.fields != nil:
		w.fields(s.fields, here)
		return true
	case len(path) == 0 && s.each == nil:
		w.whole(here)
		return true
	case len(path) == 0 && first == '[':
		w.elements(s.each, here)
		return true
	case len(path) == 0 || !isOpener(first):
		w.value()
		return false
	case first == '[' && len(path) == 1 && path[0].key == "length" && s.each == nil:
		w.edited = strconv.AppendInt(w.edited, int64(w.length()), 10)
		return true
	}
	for at := range w.entries() {
		if !found && path[0].leadsTo(&at, at.key()) {
			found = w.into(&at, s, path[1:], here)
		} else {
			w.value()
		}
	}
	return found
}

func (s *step) leadsTo(at *entry, key []byte) bool {
	if at.name == nil {
		return at.index == s.index
	}
	return string(key) == s.key
}

func (w *selector) whole(here position) {
	start := len(w.edited)
	w.copied = w.at
	w.hiding.within(&w.editor, here.begun)
	w.edited = append(w.edited, w.json[w.copied:w.at]...)
	if here.path != nil {
		w.arrays.count(w.edited[start:], here.named(w.edited[start]))
	}
}

// named returns the path that coverage gives a value which starts with the byte.
func (p position) named(first byte) []byte {
	if len(p.path) == 0 && first == '[' {
		return []byte("result")
	}
	return p.path
}

func (w *selector) elements(each *selection, here position) {
	w.edited = append(w.edited, '[')
	count := 0
	for at := range w.entries() {
		start := len(w.edited)
		if w.edited = rawjson.AppendComma(w.edited); w.into(&at, each, each.path, position{begun: here.begun}) {
			count++
		} else {
			w.edited = w.edited[:start]
		}
	}
	if w.edited = append(w.edited, ']'); here.path != nil {
		w.arrays.add(here.named('['), portion{Total: count})
	}
}

// written is where one field's name and value are in the output. It is zero until then.
type written struct{ start, end int }

// fields writes each as it is met, and puts them in order afterwards if they came in another.
func (w *selector) fields(fields []field, here position) {
	var few [16]written
	members := append(few[:0], make([]written, len(fields))...)
	start, last, ordered := len(w.edited), -1, true
	w.edited = append(w.edited, '{')
	// write takes a field from the next value, which is an entry's unless at is nil.
	write := func(i int, at *entry) {
		f, before, there := &fields[i], len(w.edited), here
		if here.path != nil {
			there.path = pathTo(here.path, f.key)
		}
		w.edited = rawjson.AppendComma(w.edited)
		name := len(w.edited)
		w.edited = append(w.edited, f.name...)
		if at == nil && w.follow(f.selection, f.path, there) || at != nil && w.into(at, f.selection, f.path[1:], there) {
			members[i], ordered, last = written{name, len(w.edited)}, ordered && i > last, i
		} else {
			w.edited = w.edited[:before]
		}
	}
	if value := w.at; w.peek() != '{' {
		for i := range fields {
			w.at = value
			write(i, nil)
		}
	} else {
		for at := range w.entries() {
			key, value := at.key(), w.at
			for i := range fields {
				if path := fields[i].path; len(path) > 0 && path[0].key == string(key) && members[i].end == 0 {
					w.at = value
					write(i, &at)
				}
			}
			if w.at == value {
				w.value()
			}
		}
	}
	if !ordered {
		w.reorder(start+1, members)
	}
	w.edited = append(w.edited, '}')
}

// reorder rewrites the members of the object whose first one is at start.
func (w *selector) reorder(start int, members []written) {
	w.spare = append(w.spare[:0], w.edited[start:]...)
	w.edited = w.edited[:start]
	for _, m := range members {
		if m.end > 0 {
			w.edited = append(rawjson.AppendComma(w.edited), w.spare[m.start-start:m.end-start]...)
		}
	}
}
