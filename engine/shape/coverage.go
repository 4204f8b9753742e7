package shape

import (
	"fmt"
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// contextBudget is the size above which a result is flagged as large for a model.
const contextBudget = 8192

// OutputSchema describes the envelope.
const OutputSchema = `{"type":"object","properties":{"coverage":{"type":"object",` +
	`"description":"How much of the upstream's answer the result holds.","properties":{` +
	`"truncated":{"type":"boolean"},"bytes":{"type":"integer"},"over_budget":{"type":"boolean"},` +
	`"items":{"type":"object"},"more":{"type":"boolean"},"total":{"type":"integer"}},` +
	`"required":["truncated","bytes","over_budget"]},` +
	`"result":{"description":"The upstream's answer, which may be any JSON value.",` +
	`"type":["object","array","string","number","boolean","null"]}},` +
	`"required":["coverage","result"],"additionalProperties":false}`

type coverage struct {
	Truncated bool
	Bytes     int
	// Items is a JSON object that maps the path of each array to its length.
	Items          []byte
	Pages, Entries *portion
	// Cut is a JSON object that maps the path of each value that a limit shortened to its portion.
	Cut      []byte
	Hint     string
	More     bool
	Total    *uint64
	Repaired bool
}

type portion struct{ Shown, Total int }

func (p portion) appendTo(dst []byte) []byte {
	return fmt.Appendf(dst, `{"shown":%d,"total":%d}`, p.Shown, p.Total)
}

// appendTo writes the members by hand, since an encoder would cost as much as reading a small reply does.
func (c *coverage) appendTo(dst []byte) []byte {
	dst = strconv.AppendBool(append(dst, `{"truncated":`...), c.Truncated)
	dst = strconv.AppendInt(append(dst, `,"bytes":`...), int64(c.Bytes), 10)
	dst = strconv.AppendBool(append(dst, `,"over_budget":`...), c.Bytes > contextBudget)
	if c.Items != nil {
		dst = append(append(dst, `,"items":`...), c.Items...)
	}
	if c.Pages != nil {
		dst = c.Pages.appendTo(append(dst, `,"pages":`...))
	}
	if c.Entries != nil {
		dst = c.Entries.appendTo(append(dst, `,"entries":`...))
	}
	if c.Cut != nil {
		dst = append(append(dst, `,"cut":`...), c.Cut...)
	}
	if c.Hint != "" {
		dst = rawjson.AppendString(append(dst, `,"hint":`...), c.Hint)
	}
	if c.More {
		dst = append(dst, `,"more":true`...)
	}
	if c.Total != nil {
		dst = strconv.AppendUint(append(dst, `,"total":`...), *c.Total, 10)
	}
	if c.Repaired {
		dst = append(dst, `,"invalid_utf8_replaced":true`...)
	}
	return append(dst, '}')
}

var envelopeEnd = []byte("}")

func (d *document) envelope() *call.Result {
	head := append(make([]byte, 0, 128+len(d.coverage.Items)), `{"coverage":`...)
	head = append(d.coverage.appendTo(head), `,"result":`...)
	return &call.Result{Structured: [3][]byte{head, d.json, envelopeEnd}, Attachment: d.attachment}
}
