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

// apply projects a valid JSON value.
func (p *projection) apply(value []byte) []byte {
	return p.appendValue(nil, value)
}

func (p *projection) appendValue(dst, value []byte) []byte {
	r := rawjson.NewReader(value, rawjson.Lenient...)
	defer r.Close()
	return p.appendNext(dst, r)
}

// appendNext ignores read errors, since its input has been validated.
func (p *projection) appendNext(dst []byte, r *rawjson.Reader) []byte {
	kind := r.PeekKind()
	if p == nil || kind != '{' && kind != '[' {
		value, _ := r.ReadValue()
		return append(dst, value...)
	}
	if kind == '{' && p.cases != nil {
		value, _ := r.ReadValue()
		return p.cases[rawjson.Text(rawjson.Member(value, p.tag))].appendValue(dst, value)
	}
	_, _ = r.ReadToken()
	dst = append(dst, byte(kind))
	for next := r.PeekKind(); next != '}' && next != ']' && next != 0; next = r.PeekKind() {
		if kind == '[' {
			dst = p.appendNext(rawjson.AppendComma(dst), r)
			continue
		}
		name, _ := r.Name()
		switch member, named := p.members[string(name)]; {
		case named:
			dst = member.appendNext(rawjson.AppendName(dst, name), r)
		case p.keyed:
			dst = p.entries.appendNext(rawjson.AppendName(dst, name), r)
		default:
			_, _ = r.ReadValue()
		}
	}
	end, _ := r.ReadToken()
	return append(dst, byte(end.Kind()))
}
