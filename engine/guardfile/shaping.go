package guardfile

import (
	"cmp"
	"math"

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
