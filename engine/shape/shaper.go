// Package shape turns a backend's reply into a tool's result: an envelope with
// coverage first, so that a model knows how much it sees before it reads.
package shape

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Shaper holds one tool's prepared shaping rules.
type Shaper struct {
	failWhen    *failWhen
	returns     *projection
	extraction  *beaverv1.Extraction
	limit       *limit
	rejectEmpty bool
}

// Compile prepares a tool's shaping rules.
func Compile(tool *beaverv1.Tool) (*Shaper, error) {
	rules := tool.GetShaping()
	failWhen, err := compileFailWhen(rules.GetFailWhen())
	if err != nil {
		return nil, err
	}
	return &Shaper{
		failWhen:    failWhen,
		returns:     compileProjection(rules.GetReturns()),
		extraction:  rules.GetExtraction(),
		limit:       compileLimit(rules.GetLimit(), tool.GetInput()),
		rejectEmpty: rules.GetRejectEmpty(),
	}, nil
}

// Result shapes a reply. The result may share memory with it.
func (s *Shaper) Result(ctx context.Context, c *call.Call, reply *call.Reply) (*call.Result, error) {
	var doc document
	if s.extraction == nil {
		doc.read(reply, &c.Secrets)
	} else if err := doc.extract(ctx, s.extraction, reply, &c.Secrets); err != nil {
		return nil, err
	}
	if s.failWhen != nil {
		if err := s.failWhen.check(c, &doc); err != nil {
			return nil, err
		}
	}
	if s.returns != nil && doc.isContainer() {
		doc.replace(s.returns.apply(doc.json))
	}
	// Before the limit, so that a result which the limit empties is not called empty.
	if s.rejectEmpty && (doc.blank || rawjson.IsEmpty(doc.json)) {
		return nil, call.Failf(call.UpstreamFailed, "the upstream accepted the request, but its answer is empty")
	}
	if s.limit != nil {
		s.limit.apply(&doc)
	}
	if s.extraction != nil {
		doc.coverage.Items = nil
	}
	doc.coverage.Truncated = doc.coverage.Truncated || reply.Truncated
	doc.coverage.More, doc.coverage.Total = reply.More, reply.Total
	return doc.envelope()
}
