// Package shape turns a backend's reply into a tool's result. By default that is an
// envelope with coverage first, so that a model knows how much it sees before it reads.
package shape

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Shaper holds one tool's prepared shaping rules. One that the tool lacks is nil.
type Shaper struct {
	extraction   *beaverv1.Extraction
	redaction    *redaction
	failWhen     *failWhen
	returns      *projection
	selection    *selection
	renaming     *renaming
	rejectEmpty  bool
	limit        *limit
	presentation beaverv1.Presentation
}

// Compile prepares a tool's shaping rules.
func Compile(tool *beaverv1.Tool) (s *Shaper, err error) {
	rules := tool.GetShaping()
	s = &Shaper{
		extraction:   rules.GetExtraction(),
		returns:      compileProjection(rules.GetReturns()),
		renaming:     compileRenaming(rules.GetRenames()),
		rejectEmpty:  rules.GetRejectEmpty(),
		limit:        compileLimit(rules.GetLimit(), tool.GetInput()),
		presentation: rules.GetPresentation(),
	}
	if s.redaction, err = compileRedaction(rules.GetRedactions()); err != nil {
		return nil, err
	}
	if s.failWhen, err = compileFailWhen(rules.GetFailWhen()); err != nil {
		return nil, err
	}
	if s.selection, err = compileSelection(rules.GetSelections()); err != nil {
		return nil, err
	}
	return s, nil
}

// Result shapes a reply. The result may share its memory, or overwrite it.
func (s *Shaper) Result(ctx context.Context, c *call.Call, reply *call.Reply) (*call.Result, error) {
	var doc document
	if s.extraction == nil {
		doc.read(reply, &c.Secrets, s.redaction)
	} else if err := doc.extract(ctx, s.extraction, reply, &c.Secrets); err != nil {
		return nil, err
	}
	// First, so that no later rule can move, count or test what is hidden.
	// A selection that comes next redacts as it reads, which saves a pass.
	pending := s.redaction
	if pending != nil && (s.selection == nil || s.failWhen != nil || s.returns != nil) {
		doc.edit(pending.apply)
		pending = nil
	}
	if s.failWhen != nil {
		if err := s.failWhen.check(c, &doc); err != nil {
			return nil, err
		}
	}
	if s.returns != nil {
		doc.edit(s.returns.apply)
	}
	if s.selection != nil && doc.isJSON() {
		scratch := buffer.Get(len(doc.json))
		defer scratch.Release()
		s.selection.apply(&doc, pending, scratch.Bytes)
		doc.vacated = reply.Body[:0]
	}
	if s.renaming != nil {
		doc.edit(s.renaming.apply)
	}
	// Before the limit, so that a result which the limit empties is not called empty.
	if s.rejectEmpty && (doc.blank || rawjson.IsEmpty(doc.json)) {
		return nil, call.Failf(call.UpstreamFailed, "the upstream accepted the request, but its answer is empty")
	}
	switch s.presentation {
	case beaverv1.Presentation_PRESENTATION_UNSPECIFIED:
		return s.envelope(&doc, reply), nil
	case beaverv1.Presentation_PRESENTATION_OBJECT:
		return &call.Result{Structured: [3][]byte{doc.settled()}}, nil
	}
	return s.text(&doc), nil
}

func (s *Shaper) envelope(doc *document, reply *call.Reply) *call.Result {
	if s.limit != nil {
		s.limit.apply(doc)
	}
	if s.extraction != nil {
		doc.coverage.Items = nil
	} else if doc.recount {
		var found report
		found.count(doc.json, rootPath(doc.json))
		doc.coverage.Items = found.lengths()
	}
	doc.json = doc.settled()
	doc.coverage.Truncated = doc.coverage.Truncated || reply.Truncated
	doc.coverage.More, doc.coverage.Total = reply.More, reply.Total
	return doc.envelope()
}
