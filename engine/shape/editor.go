package shape

// editor is a cursor that can replace what it has passed. What it leaves alone is
// copied in long runs, and not at all if nothing changes.
type editor struct {
	cursor
	edited []byte
	// copied is how much of the input edited stands for.
	copied int
}

// edit runs a rule over a value. It returns the outcome, and whether that differs.
func edit(value []byte, rule func(*editor)) ([]byte, bool) {
	e := editor{cursor: cursor{json: value}}
	if rule(&e); e.edited == nil {
		return value, false
	}
	return append(e.edited, value[e.copied:]...), true
}

// splice replaces a range that lies after every earlier one.
func (e *editor) splice(from, to int, with []byte) {
	if e.edited == nil {
		e.edited = make([]byte, 0, (len(e.json)-(to-from))*9/8+len(with))
	}
	e.edited, e.copied = append(append(e.edited, e.json[e.copied:from]...), with...), to
}

// filter enters a container, and removes the entries that keep refuses. read must
// read the value of each of the others.
func (e *editor) filter(keep func(entry) bool, read func(entry)) {
	e.peek()
	// The entries since end have been refused.
	end, refused, kept := e.at+1, false, false
	for entry := range e.entries() {
		if !keep(entry) {
			e.value()
			refused = true
			continue
		}
		if refused && kept {
			e.splice(end, entry.start, comma)
		} else if refused {
			e.splice(end, entry.start, nil)
		}
		read(entry)
		end, refused, kept = e.at, false, true
	}
	if refused {
		e.splice(end, e.at-1, nil)
	}
}

var comma = []byte(",")
