package guardfile

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *compiler) extract(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	n.need("as", `"pdf-text"`)
	rule := new(beaverv1.Extraction)
	switch n.optionOf("as", "pdf-text", "feed-entries") {
	case "pdf-text":
		rule.Format, rule.MaxParts = beaverv1.Extraction_FORMAT_PDF_TEXT, *cmp.Or(n.count("max-pages", 1, 200), new(uint32(20)))
	case "feed-entries":
		rule.Format, rule.MaxParts = beaverv1.Extraction_FORMAT_FEED_ENTRIES, *cmp.Or(n.count("max-items", 1, 250), new(uint32(25)))
	}
	if !g.tool.GetHttp().GetRawResponse() {
		n.errorf("`%s` expects JSON, so there is nothing to extract from; add `raw-response` to its grant", g.tool.GetName())
	}
	g.tool.Shaping.Extraction = rule
}

func (c *compiler) limit(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	items, bytes := n.count("max-items", 1, math.MaxInt32), n.count("max-bytes", 1, math.MaxInt32)
	if len(n.Props) == 0 {
		n.errorf("this `limit` sets no bound; add `max-items=50`, `max-bytes=20000` or both")
	}
	none := new(uint32)
	g.tool.Shaping.Limit = &beaverv1.Limit{MaxItems: *cmp.Or(items, none), MaxBytes: *cmp.Or(bytes, none)}
}

func (c *compiler) rejectEmpty(n *node) {
	if g := c.controlled(n); g != nil {
		g.tool.Shaping.RejectEmpty = true
	}
}

// paths reads a block of `path` nodes, each with one or more arguments that check accepts.
func (n *node) paths(example string, check func(path string) error) (paths []string) {
	n.read(needed(many("path", func(n *node) {
		for i, path := range n.words(1, unbounded, `"PATH"...`) {
			if err := check(path); err != nil {
				n.errorAt(n.Args[i].Pos, "this path cannot be used, since %v; write one such as `%s`", err, example)
			}
			paths = append(paths, path)
		}
	})))
	return paths
}

func (c *compiler) redact(n *node) {
	grants := c.targets(n)
	if !n.failed && n.Args[0].Text != wildcard {
		for _, g := range c.aliases(n, n.Args[0].Text) {
			g.errorf("`%s` reaches what is redacted at %v under another name; remove it, or have the base redact for `\"*\"`", g.tool.GetName(), n.place())
		}
		grants = append(grants, c.servedCasesOf(n.Args[0].Text)...)
	}
	patterns := n.paths("*.salary", shape.CheckRedaction)
	for _, g := range grants {
		if g.tool.GetMcp() != nil {
			n.errorf("an MCP server's results are free text, so no field of them can be kept hidden; remove `redact`")
			return
		}
		for _, pattern := range patterns {
			if !slices.Contains(g.tool.GetShaping().GetRedactions(), pattern) {
				g.tool.Shaping.Redactions = append(g.tool.Shaping.Redactions, pattern)
			}
		}
	}
}

func (c *compiler) selectPaths(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	g.tool.Shaping.Selections = n.paths("items[].{id, title}", new(shape.Selections).Add)
	if g.tool.GetHttp().GetRawResponse() && g.tool.GetShaping().GetExtraction().GetFormat() != beaverv1.Extraction_FORMAT_FEED_ENTRIES {
		n.errorf("`%s` returns text, so there is nothing to select from; remove `raw-response` from its grant", g.tool.GetName())
	}
}
