package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

// grants writes the operations under their first tags.
func (d *draft) grants(chosen []*openapi.Operation, baseURL string) {
	names := nameAll(d.document)
	sections := map[string][]*openapi.Operation{}
	for _, o := range chosen {
		sections[cmp.Or(o.Tags...)] = append(sections[cmp.Or(o.Tags...)], o)
	}
	for _, tag := range slices.Sorted(maps.Keys(sections)) {
		if d.line(0, ""); tag != "" {
			d.comment(1, "== "+tag+" ==")
		}
		for _, o := range sections[tag] {
			d.comment(1, strings.TrimSuffix(o.String()+": "+o.Summary, ": "))
			grant := fmt.Sprintf("can %s %s { %s }", names[o].verb, names[o].resource, d.op(o))
			if reason := obstacle(o, baseURL); reason != "" {
				d.LeftOut = append(d.LeftOut, oneLine(o.String()+": "+reason))
				d.comment(1, "Left out, since "+reason+".")
				d.comment(1, grant)
			} else {
				d.Granted++
				d.line(1, "%s", grant)
			}
		}
	}
}

// op always picks the operation, so that a later document cannot change what a name means.
func (d *draft) op(o *openapi.Operation) string {
	if strings.TrimSpace(o.ID) != "" && len(d.document.WithID(o.ID)) == 1 {
		return "op " + quote(o.ID)
	}
	return "op method=" + quote(o.Method) + " path=" + quote(o.Path)
}

// obstacle says why an operation cannot be granted, or returns "".
func obstacle(o *openapi.Operation, baseURL string) string {
	if own := o.OwnServers(); len(own) > 0 && !slices.Contains(own, strings.TrimRight(baseURL, "/")) {
		return "it lives at " + own[0] + ", and needs a guardfile with that `base-url`"
	}
	if _, err := o.Tool(openapi.Supplied{}); err != nil {
		return err.Error()
	}
	return ""
}
