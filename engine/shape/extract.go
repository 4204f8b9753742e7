package shape

import (
	"context"
	"errors"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/extract"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ReplyLimit returns how large a reply may be for the tool, given the usual limit.
func ReplyLimit(tool *beaverv1.Tool, usual int64) int64 {
	switch tool.GetShaping().GetExtraction().GetFormat() {
	case beaverv1.Extraction_FORMAT_PDF_TEXT:
		return 2 * usual
	case beaverv1.Extraction_FORMAT_FEED_ENTRIES:
		return usual / 2
	}
	return usual
}

// extract reads the reply as a PDF or a feed. Secrets are masked afterwards,
// because the format may have hidden them.
func (d *document) extract(ctx context.Context, rule *beaverv1.Extraction, reply *call.Reply, secrets *secret.Set) error {
	parts := portion{}
	err := errors.New("the format is unknown")
	switch most := int(rule.GetMaxParts()); rule.GetFormat() {
	case beaverv1.Extraction_FORMAT_PDF_TEXT:
		var pdf extract.PDF
		if pdf, err = extract.ReadPDF(ctx, reply.Body, most); err == nil {
			text := secrets.MaskResult([]byte(pdf.Text))
			parts = portion{Shown: pdf.Shown, Total: pdf.Total}
			d.json, d.coverage.Bytes, d.coverage.Pages = rawjson.AppendString(nil, text), len(text), &parts
		}
	case beaverv1.Extraction_FORMAT_FEED_ENTRIES:
		var feed extract.Feed
		_, charset := parseContentType(reply.ContentType)
		if feed, err = extract.ReadFeed(reply.Body, charset, most); err == nil {
			d.json, err = json.Marshal(feed, rawjson.Lenient...)
			d.json = secrets.MaskResult(d.json)
			parts = portion{Shown: len(feed.Entries), Total: feed.Total}
			d.coverage.Bytes, d.coverage.Entries = len(d.json), &parts
		}
	}
	if err != nil {
		return call.Failf(call.UpstreamFailed, "the upstream's answer could not be read: %s", secrets.MaskError(err.Error(), 200))
	}
	d.coverage.Truncated = parts.Shown < parts.Total
	return nil
}
