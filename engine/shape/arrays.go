package shape

import (
	"slices"
	"strconv"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// maxReported is how many arrays coverage names.
	maxReported = 64
	// maxPathBytes keeps a reply with huge keys from swelling its own coverage.
	maxPathBytes = 256
)

// countArrays is the one pass that an ordinary reply gets. It validates the
// value and returns coverage.items, or nil when there is no array.
func countArrays(value []byte, options ...jsontext.Options) ([]byte, error) {
	r := rawjson.NewReader(value, options...)
	defer r.Close()
	found := report{arrays: make([]reported, 0, 4)}
	if err := validate(r, rootPath(value), &found); err != nil {
		return nil, err
	}
	return found.lengths(), r.End()
}

func rootPath(value []byte) []byte {
	path := make([]byte, 0, 64)
	if rawjson.Kind(value) == '[' {
		path = append(path, "result"...)
	}
	return path
}

// validate reads one value, and reports each array that is reached through objects alone.
func validate(r *rawjson.Reader, path []byte, found *report) error {
	kind := r.PeekKind()
	if _, err := r.ReadToken(); err != nil || kind != '[' && kind != '{' {
		return err
	}
	if kind == '[' {
		length := 0
		for ; r.PeekKind() != ']'; length++ {
			if _, err := r.ReadValue(); err != nil {
				return err
			}
		}
		found.add(path, portion{Total: length})
	} else if r.StackDepth() > 1 {
		path = append(path, '.')
	}
	for kind == '{' && r.PeekKind() != '}' {
		name, err := r.Name()
		if err != nil {
			return err
		}
		if err := validate(r, append(path, name...), found); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// outerArrays stops at the same arrays in a value that is known to be valid. visit must read each.
func outerArrays(c *cursor, path []byte, visit func(path []byte)) {
	switch c.peek() {
	case '[':
		visit(path)
	case '{':
		for at := range c.entries() {
			outerArrays(c, pathTo(path, at.key()), visit)
		}
	default:
		c.value()
	}
}

func pathTo(path, key []byte) []byte {
	if len(path) > 0 {
		path = append(path, '.')
	}
	return append(path, key...)
}

// count adds the outer arrays of a valid value, which stands at path.
func (r *report) count(value, path []byte) {
	c := &cursor{json: value}
	outerArrays(c, path, func(path []byte) { r.add(path, portion{Total: c.length()}) })
}

// report lists arrays in document order or, when there are too many, the longest
// of them first.
type report struct {
	arrays     []reported
	overflowed bool
}

type reported struct {
	path string
	portion
}

func (r *report) add(path []byte, p portion) {
	if len(path) > maxPathBytes || r.overflowed && p.Total <= r.arrays[maxReported-1].Total {
		return
	}
	if r.arrays = append(r.arrays, reported{string(path), p}); len(r.arrays) == 2*maxReported {
		r.keepLongest()
	}
}

func (r *report) keepLongest() {
	slices.SortStableFunc(r.arrays, func(a, b reported) int { return b.Total - a.Total })
	r.arrays, r.overflowed = r.arrays[:maxReported], true
}

func (r *report) lengths() []byte {
	return r.object(func(dst []byte, p portion) []byte { return strconv.AppendInt(dst, int64(p.Total), 10) })
}

func (r *report) object(appendValue func([]byte, portion) []byte) []byte {
	if len(r.arrays) == 0 {
		return nil
	}
	if len(r.arrays) > maxReported {
		r.keepLongest()
	}
	object := append(make([]byte, 0, 64), '{')
	for i, array := range r.arrays {
		// {"a.b":[]} and {"a":{"b":[]}} have one path.
		if !slices.ContainsFunc(r.arrays[:i], func(earlier reported) bool { return earlier.path == array.path }) {
			object = appendValue(rawjson.AppendName(object, array.path), array.portion)
		}
	}
	return append(object, '}')
}
