package schema

import (
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// document is a JSON object that is being written.
type document []byte

func (d *document) add(json string) { *d = append(*d, json...) }

func (d *document) comma() { *d = rawjson.AppendComma(*d) }

func (d *document) name(name string) { *d = rawjson.AppendName(*d, name) }

// json adds a member, unless its value is empty.
func (d *document) json(name, value string) {
	if value != "" {
		d.name(name)
		*d = append(*d, value...)
	}
}

// text adds a string member, unless its value is empty.
func (d *document) text(name, value string) {
	if value != "" {
		d.json(name, string(rawjson.String(value)))
	}
}

func (d *document) count(name string, value *uint32) {
	if value != nil {
		d.json(name, strconv.FormatUint(uint64(*value), 10))
	}
}

func (d *document) list(name string, values []string) {
	if len(values) > 0 {
		d.json(name, "["+strings.Join(values, ",")+"]")
	}
}
