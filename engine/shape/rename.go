package shape

import (
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// renaming changes the keys of a result, and of the elements of its outermost arrays.
type renaming struct {
	// to holds each key's new name, in quotes, and from each new name's key.
	to   map[string][]byte
	from map[string]string
}

func compileRenaming(rules []*beaverv1.Rename) *renaming {
	if len(rules) == 0 {
		return nil
	}
	r := &renaming{to: map[string][]byte{}, from: map[string]string{}}
	for _, rule := range rules {
		r.to[rule.GetFrom()], r.from[rule.GetTo()] = rawjson.String(rule.GetTo()), rule.GetFrom()
	}
	return r
}

func (r *renaming) apply(e *editor) {
	if e.peek() == '{' {
		r.object(e, r.findArrays)
	} else {
		r.findArrays(e)
	}
}

func (r *renaming) findArrays(e *editor) {
	if !e.atContainer() {
		e.value()
		return
	}
	for at := range e.entries() {
		switch {
		case at.name != nil:
			r.findArrays(e)
		case e.peek() == '{':
			r.object(e, func(e *editor) { e.value() })
		default:
			e.value()
		}
	}
}

// object drops a member whose name another takes, since no key may appear twice.
func (r *renaming) object(e *editor, read func(*editor)) {
	whole := e.cursor
	var present map[string]bool
	e.filter(func(at entry) bool {
		key := at.key()
		source, taken := r.from[string(key)]
		if !taken || r.to[string(key)] != nil {
			return true
		}
		if present == nil {
			present = map[string]bool{}
			for other := range whole.entries() {
				present[string(other.key())] = true
				whole.value()
			}
		}
		return !present[source]
	}, func(at entry) {
		if name := r.to[string(at.key())]; name != nil {
			e.splice(at.start, at.start+len(at.name), name)
		}
		read(e)
	})
}
