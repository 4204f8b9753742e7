package extract

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/extract/internal/pdftext"
)

const pdfTimeout = 20 * time.Second

var errSlow = fmt.Errorf("reading the PDF takes more than %v", pdfTimeout)

// PDF is the text of a document's first pages.
type PDF struct {
	Text         string
	Shown, Total int
}

// ReadPDF returns the text of the first pages, with blank lines between them.
func ReadPDF(ctx context.Context, document []byte, most int) (pdf PDF, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTimeout, errSlow)
	defer cancel()
	ctx, done := meter(ctx)
	defer done()

	pages, total, err := pdftext.Read(ctx, document, most)
	if ctx.Err() != nil {
		return PDF{}, context.Cause(ctx)
	}
	return PDF{Text: strings.Join(pages, "\n\n"), Shown: len(pages), Total: total}, err
}
