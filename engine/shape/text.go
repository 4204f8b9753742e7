package shape

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// text presents a result with no envelope.
func (s *Shaper) text(d *document) *call.Result {
	var cuts cuts
	if s.limit != nil && s.limit.maxItems < math.MaxInt {
		d.edit(func(e *editor) { cuts.everyArray(e, rootPath(d.json), s.limit.maxItems) })
	}
	asDocument := s.presentation == beaverv1.Presentation_PRESENTATION_DOCUMENT
	text := new(call.Text)
	result := &call.Result{Text: text}
	switch {
	case d.attachment != nil && s.limit != nil && len(d.attachment) > s.limit.maxBytes:
		text.Body = fmt.Appendf(nil, "The answer was left out, since it is over the limit of %d bytes: %s", s.limit.maxBytes, d.json)
		d.attachment = nil
	case d.attachment != nil && asDocument:
		return &call.Result{Text: &call.Text{Body: d.original, Binary: true}}
	case asDocument && !d.edited:
		text.Body = d.original
	case rawjson.Kind(d.json) == '"':
		text.Body = []byte(rawjson.Text(d.json))
	default:
		result.Scratch = buffer.Get(len(d.json) * 3 / 2)
		text.Body = appendIndented(result.Scratch.Bytes, &cursor{json: d.json}, 0)
		if s.presentation == beaverv1.Presentation_PRESENTATION_TOON && d.isContainer() {
			if toon, ok := encodeTOON(d.json); ok && len(toon) < len(text.Body) {
				text.Body = toon
			}
		}
	}
	s.limit.fit(text, &cuts)
	result.Attachment = d.attachment
	return result
}

// cuts records the arrays that were shortened.
type cuts struct {
	report
	total int
}

// everyArray keeps the first elements of each array in the next value.
func (c *cuts) everyArray(e *editor, path []byte, most int) {
	if !e.atContainer() {
		e.value()
		return
	}
	total := 0
	e.filter(func(at entry) bool {
		if at.name == nil {
			total++
		}
		return total <= most
	}, func(at entry) {
		switch {
		case !e.atContainer():
			e.value()
		case at.name == nil:
			c.everyArray(e, append(strconv.AppendInt(append(path, '['), int64(at.index), 10), ']'), most)
		default:
			c.everyArray(e, pathTo(path, at.key()), most)
		}
	})
	if total > most {
		c.total++
		c.add(path, portion{Shown: most, Total: total})
	}
}

// fit writes the notice of what was cut, and cuts the text so that the two together
// are within the limit.
func (l *limit) fit(text *call.Text, arrays *cuts) {
	if l == nil || arrays.total == 0 && len(text.Body) <= l.maxBytes {
		return
	}
	const bytesShown = " The text shows %d of %d bytes."
	var notice strings.Builder
	// However long its parts are, the notice leaves half of the room to the answer.
	room := l.maxBytes/2 - 2*len(bytesShown)
	notice.WriteString(leftOut)
	listed := 0
	for _, array := range arrays.arrays[:min(len(arrays.arrays), maxReported)] {
		if line := fmt.Sprintf(" %s shows %d of %d items.", array.path, array.Shown, array.Total); notice.Len()+len(line) < room/2 {
			notice.WriteString(line)
			listed++
		}
	}
	if listed < arrays.total {
		fmt.Fprintf(&notice, " %d further arrays show their first %d items.", arrays.total-listed, l.maxItems)
	}
	advice := " Ask for a smaller page, or filter the request."
	if notice.Len()+len(advice)+len(l.advice) < room {
		advice += l.advice
	}
	if total := len(text.Body); total > l.maxBytes-notice.Len()-len(advice) {
		most := l.maxBytes - notice.Len() - len(advice) - len(fmt.Sprintf(bytesShown, total, total))
		text.Body = text.Body[:boundaryWithin(text.Body, max(most, 0))]
		fmt.Fprintf(&notice, bytesShown, len(text.Body), total)
	}
	text.Notice = notice.String() + advice
}
