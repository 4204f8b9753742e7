package shape

import (
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	leftOut = "Part of the answer was left out."
	// shortText is how much of a text in an object is always kept, so that no id or URL is cut.
	shortText = 256
)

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

// rows locates one array's elements within a document, or the characters of a text.
type rows struct {
	path string
	// ends[n] is the offset just past the first n elements, for each n that may be kept.
	ends        []int
	total, stop int
	// textAt is where a text's opening quote is, or zero for an array.
	textAt int
}

// within returns how many elements fit in an allowance of bytes.
func (r *rows) within(allowance int) int {
	return sort.Search(len(r.ends), func(n int) bool { return r.ends[n]-r.ends[0] > allowance }) - 1
}

// portion counts a text in bytes, as cutText does.
func (r *rows) portion(json []byte, shown int) portion {
	if r.textAt == 0 {
		return portion{Shown: shown, Total: r.total}
	}
	start := append(slices.Clone(json[r.textAt:r.ends[shown]]), '"')
	return portion{Shown: len(rawjson.Text(start)), Total: len(rawjson.Text(json[r.textAt : r.stop+1]))}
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
	if size(0) > l.maxBytes { // Text is cut only if leaving out every row would not do.
		arrays = l.locateTexts(&cursor{json: d.json}, nil, arrays)
		slices.SortFunc(arrays, func(a, b rows) int { return a.stop - b.stop })
	}
	allowance := sort.Search(len(d.json), func(allowance int) bool { return size(allowance) > l.maxBytes }) - 1
	if allowance < 0 {
		cut.add([]byte("result"), portion{Total: len(d.json)})
		d.replace([]byte("null"))
		return
	}
	kept, from := make([]byte, 0, size(allowance)), 0
	for _, array := range arrays {
		if shown := array.within(allowance); array.ends[shown] < array.stop {
			kept = append(kept, d.json[from:array.ends[shown]]...)
			from = array.stop
			cut.add([]byte(array.path), array.portion(d.json, shown))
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

// locateTexts adds the long texts that are reached through objects alone.
func (l *limit) locateTexts(c *cursor, path []byte, found []rows) []rows {
	if c.peek() == '{' {
		for at := range c.entries() {
			found = l.locateTexts(c, pathTo(path, at.key()), found)
		}
		return found
	}
	start := c.at
	if value := c.value(); value[0] != '"' || len(value) <= shortText+len(`""`) {
		return found
	}
	text := rows{path: string(path[:min(len(path), maxPathBytes+1)]), textAt: start, stop: c.at - 1}
	for at := start + 1; at < text.stop && (text.ends == nil || at-start <= l.maxBytes); {
		if at += characterLength(c.json[at:]); at-start > shortText {
			text.ends = append(text.ends, at)
		}
	}
	return append(found, text)
}

// characterLength measures the first character of a JSON string's inside.
func characterLength(text []byte) int {
	const escape = len(`\u0000`)
	switch {
	case text[0] != '\\':
		_, length := utf8.DecodeRune(text)
		return length
	case text[1] != 'u':
		return 2
	case text[2]|0x20 == 'd' && strings.IndexByte("89abAB", text[3]) >= 0 && text[escape] == '\\' && text[escape+1] == 'u':
		return 2 * escape // A pair of surrogates.
	}
	return escape
}
