package shape

import (
	"math"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const leftOut = "Part of the answer was left out."

// limit shortens a result between array elements, so that it stays valid JSON.
type limit struct {
	maxItems, maxBytes int
	// advice names the arguments that could make the answer smaller.
	advice string
}

func compileLimit(rule *beaverv1.Limit, input *beaverv1.Schema) *limit {
	if rule == nil {
		return nil
	}
	l := &limit{maxItems: math.MaxInt, maxBytes: math.MaxInt}
	if n := rule.GetMaxItems(); n > 0 {
		l.maxItems = int(n)
	}
	if n := rule.GetMaxBytes(); n > 0 {
		l.maxBytes = int(n)
	}
	var optional []string
	for _, p := range input.GetProperties() {
		if !p.GetRequired() {
			optional = append(optional, p.GetName())
		}
	}
	if optional != nil {
		l.advice = " To narrow the request, use: " + strings.Join(optional, ", ") + "."
	}
	return l
}

func (l *limit) apply(d *document) {
	var cut report
	switch {
	case d.attachment != nil:
		if d.coverage.Bytes > l.maxBytes {
			cut.add([]byte("result"), portion{Total: d.coverage.Bytes})
			d.attachment = nil
		}
	case d.isContainer():
		l.cutRows(d, &cut)
	case rawjson.Kind(d.json) == '"' && !d.blank:
		l.cutText(d, &cut)
	}
	d.coverage.Cut = cut.object(func(dst []byte, p portion) []byte { return p.appendTo(dst) })
	if d.coverage.Truncated = d.coverage.Truncated || d.coverage.Cut != nil; d.coverage.Truncated {
		d.coverage.Hint = leftOut + l.advice
	}
}

func (l *limit) cutText(d *document, cut *report) {
	text := rawjson.Text(d.json)
	if len(text) <= l.maxBytes {
		return
	}
	end := boundaryWithin(text, l.maxBytes)
	cut.add([]byte("result"), portion{Shown: end, Total: len(text)})
	d.json, d.coverage.Bytes = rawjson.String(text[:end]), end
}

// boundaryWithin returns the last offset, up to most, at which a character starts.
// The text is longer than most.
func boundaryWithin[Text ~string | ~[]byte](text Text, most int) int {
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return most
}

// rows locates one array's elements within a document.
type rows struct {
	path string
	// ends[n] is the offset just past the first n elements, for each n that may be kept.
	ends        []int
	total, stop int
}

// within returns how many elements fit in an allowance of bytes.
func (r *rows) within(allowance int) int {
	return sort.Search(len(r.ends), func(n int) bool { return r.ends[n]-r.ends[0] > allowance }) - 1
}

// cutRows gives every array the same allowance of bytes, the largest that fits.
// So short arrays stay whole, and the long ones share what room is left.
func (l *limit) cutRows(d *document, cut *report) {
	arrays := l.locate(d.json)
	size := func(allowance int) int {
		size := len(d.json)
		for i := range arrays {
			size -= arrays[i].stop - arrays[i].ends[arrays[i].within(allowance)]
		}
		return size
	}
	allowance := sort.Search(len(d.json), func(allowance int) bool { return size(allowance) > l.maxBytes }) - 1
	if allowance < 0 {
		cut.add([]byte("result"), portion{Total: len(d.json)})
		d.replace([]byte("null"))
		return
	}
	kept, from := make([]byte, 0, size(allowance)), 0
	for _, array := range arrays {
		if shown := array.within(allowance); shown < array.total {
			kept = append(kept, d.json[from:array.ends[shown]]...)
			from = array.stop
			cut.add([]byte(array.path), portion{Shown: shown, Total: array.total})
		}
	}
	if from > 0 {
		d.replace(append(kept, d.json[from:]...))
		d.coverage.Truncated = true
	}
}

func (l *limit) locate(value []byte) (arrays []rows) {
	c := &cursor{json: value}
	outerArrays(c, rootPath(value), func(path []byte) {
		start := c.at + 1
		array := rows{path: string(path[:min(len(path), maxPathBytes+1)]), ends: []int{start}, stop: start}
		for range c.entries() {
			c.value()
			if array.stop = c.at; array.total < l.maxItems && array.stop-start <= l.maxBytes {
				array.ends = append(array.ends, array.stop)
			}
			array.total++
		}
		if array.total > 0 {
			arrays = append(arrays, array)
		}
	})
	return arrays
}
