package extract

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/extract/internal/pdftext"
)

const (
	pdfTimeout    = 20 * time.Second
	maxHeapGrowth = 256 << 20
)

var (
	errSlow   = fmt.Errorf("reading the PDF takes more than %v", pdfTimeout)
	errMemory = errors.New("reading the PDF takes more memory than this process can spare")
)

// PDF is the text of a document's first pages.
type PDF struct {
	Text         string
	Shown, Total int
}

// ReadPDF returns the text of the first pages, with blank lines between them.
func ReadPDF(ctx context.Context, document []byte, most int) (pdf PDF, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTimeout, errSlow)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watchHeap(ctx, stop, liveHeap())

	pages, total, err := pdftext.Read(ctx, document, most)
	if ctx.Err() != nil {
		return PDF{}, context.Cause(ctx)
	}
	return PDF{Text: strings.Join(pages, "\n\n"), Shown: len(pages), Total: total}, err
}

// watchHeap backs up the parser's limits, which bound each part of a document but
// not their sum. It sees the whole process, so it also sheds PDFs under pressure.
func watchHeap(ctx context.Context, stop context.CancelCauseFunc, before int64) {
	limit := before + min(maxHeapGrowth, debug.SetMemoryLimit(-1)/2)
	for tick := time.Tick(5 * time.Millisecond); liveHeap() <= limit; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
	stop(errMemory)
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
