package shape

import (
	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// contextBudget is the size above which a result is flagged as large for a model.
const contextBudget = 8192

// OutputSchema describes the envelope.
const OutputSchema = `{"type":"object","properties":{"coverage":{"type":"object",` +
	`"description":"How much of the upstream's answer the result holds.","properties":{` +
	`"truncated":{"type":"boolean"},"bytes":{"type":"integer"},"over_budget":{"type":"boolean"},` +
	`"items":{"type":"object"},"more":{"type":"boolean"},"total":{"type":"integer"}},` +
	`"required":["truncated","bytes","over_budget"]},` +
	`"result":{"description":"The upstream's answer, which may be any JSON value."}},` +
	`"required":["coverage","result"],"additionalProperties":false}`

type coverage struct {
	Truncated  bool `json:"truncated"`
	Bytes      int  `json:"bytes"`
	OverBudget bool `json:"over_budget"`
	// Items maps the path of each array to its length.
	Items   jsontext.Value `json:"items,omitzero"`
	Pages   *portion       `json:"pages,omitzero"`
	Entries *portion       `json:"entries,omitzero"`
	// Cut maps the path of each value that a limit shortened to its portion.
	Cut      jsontext.Value `json:"cut,omitzero"`
	Hint     string         `json:"hint,omitzero"`
	More     bool           `json:"more,omitzero"`
	Total    *uint64        `json:"total,omitzero"`
	Repaired bool           `json:"invalid_utf8_replaced,omitzero"`
}

type portion struct {
	Shown int `json:"shown"`
	Total int `json:"total"`
}

var envelopeEnd = []byte("}")

func (d *document) envelope() (*call.Result, error) {
	d.coverage.OverBudget = d.coverage.Bytes > contextBudget
	head, err := json.Marshal(struct {
		Coverage *coverage `json:"coverage"`
	}{&d.coverage})
	if err != nil {
		return nil, err
	}
	head = append(head[:len(head)-1], `,"result":`...)
	return &call.Result{Structured: [3][]byte{head, d.json, envelopeEnd}, Attachment: d.attachment}, nil
}
