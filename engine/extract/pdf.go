package extract

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/ledongthuc/pdf"
)

// PDF is the text of a document's first pages.
type PDF struct {
	Text         string
	Shown, Total int
}

// ReadPDF returns the text of the first pages, with blank lines between them.
func ReadPDF(ctx context.Context, document []byte, most int) (PDF, error) {
	reader, err := pdf.NewReader(bytes.NewReader(document), int64(len(document)))
	if err != nil {
		return PDF{}, fmt.Errorf("it is not a readable PDF: %w", err)
	}
	total := reader.NumPage()
	pages := make([]string, min(most, total))
	for i := range pages {
		if err := ctx.Err(); err != nil {
			return PDF{}, err
		}
		text, err := reader.Page(i + 1).GetPlainText(nil)
		if err != nil {
			return PDF{}, fmt.Errorf("page %d: %w", i+1, err)
		}
		pages[i] = strings.TrimSpace(text)
	}
	return PDF{Text: strings.Join(pages, "\n\n"), Shown: len(pages), Total: total}, nil
}
