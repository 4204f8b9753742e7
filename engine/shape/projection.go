package shape

import (
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// projection keeps the object keys that a schema names. A nil one keeps a value
// whole. Over an array it applies to each element.
type projection struct {
	members map[string]*projection
	// keyed keeps every key, and projects each value with entries.
	keyed   bool
	entries *projection
	tag     string
	cases   map[string]*projection
}

func compileProjection(s *beaverv1.Schema) *projection {
	switch {
	case s.GetVariant() != nil:
		p := &projection{tag: s.GetVariant().GetTag(), cases: map[string]*projection{}}
		for _, c := range s.GetVariant().GetCases() {
			p.cases[c.GetLiteral()] = compileProjection(schema.CaseSchema(s.GetVariant(), c))
		}
		return p
	case s.GetEntries() != nil:
		return &projection{keyed: true, entries: compileProjection(s.GetEntries())}
	case len(s.GetProperties()) > 0:
		p := &projection{members: map[string]*projection{}}
		for _, property := range s.GetProperties() {
			p.members[property.GetName()] = compileProjection(property.GetSchema())
		}
		return p
	}
	return nil
}

// apply prunes the next value.
func (p *projection) apply(e *editor) {
	switch {
	case p == nil || !e.atContainer():
		e.value()
	case e.peek() == '[':
		for range e.entries() {
			p.apply(e)
		}
	case p.cases != nil:
		p.cases[rawjson.Text(e.member(p.tag))].apply(e)
	case p.keyed:
		for range e.entries() {
			p.entries.apply(e)
		}
	default:
		var member *projection
		e.filter(func(at entry) (named bool) {
			member, named = p.members[string(at.key())]
			return named
		}, func(entry) { member.apply(e) })
	}
}
