package diff

import (
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// shaping judges what a caller gets to see of a reply.
func (r report) shaping(old, now *beaverv1.Shaping) {
	if a, b := old.GetFailWhen(), now.GetFailWhen(); a == nil || b == nil {
		r.guard(a != nil, b != nil, "has a fail-when rule")
	} else if !proto.Equal(a, b) {
		r.add(Widens, "its fail-when rule changed")
	}
	r.guard(old.GetRejectEmpty(), now.GetRejectEmpty(), "rejects an empty result")
	for _, pattern := range without(old.GetRedactions(), now.GetRedactions()) {
		r.guard(true, false, "hides "+pattern)
	}
	for _, pattern := range without(now.GetRedactions(), old.GetRedactions()) {
		if now.GetFailWhen() != nil || now.GetRejectEmpty() {
			r.add(Widens, "now hides %s, which may keep a reply from being refused", pattern)
		} else {
			r.guard(false, true, "hides "+pattern)
		}
	}
	r.returns("the reply", "", old.GetReturns(), now.GetReturns())
	r.choices("the paths that it returns", old.GetSelections(), now.GetSelections())
	if old.GetLimit() != nil && len(old.GetSelections()) == 0 && len(now.GetSelections()) > 0 {
		r.add(Widens, "now selects before its limit, and so may show what that used to cut")
	}

	r.ceiling("the limit on items", old.GetLimit().GetMaxItems(), now.GetLimit().GetMaxItems())
	r.ceiling("the limit on bytes", old.GetLimit().GetMaxBytes(), now.GetLimit().GetMaxBytes())
	r.within("its limit").rest(old.GetLimit(), now.GetLimit(), "max_items", "max_bytes")

	if a, b := old.GetExtraction(), now.GetExtraction(); a.GetFormat() != b.GetFormat() {
		r.add(Widens, "what it extracts from a reply changed")
	} else {
		r.ceiling("the limit on pages or entries", a.GetMaxParts(), b.GetMaxParts())
		r.within("its extraction").rest(a, b, "max_parts")
	}
	r.rest(old, now, append(r.wording(old, now, "renames"), "fail_when", "reject_empty", "returns", "limit", "extraction", "redactions", "selections")...)
}

// returns reads schemas as a projection does: one that names nothing keeps all.
func (r report) returns(what, prefix string, old, now *beaverv1.Schema) {
	r.within("what it returns").rest(old, now, "properties", "entries", "variant", "type", "description", "items", "undeclared", "keywords")
	switch was, is := pruning(old), pruning(now); {
	case was == "" || is == "":
		r.guard(was != "", is != "", "returns only part of "+what)
	case was != is:
		r.add(Widens, "returns other parts of %s", what)
	case is == "entries":
		r.returns(prefix+"*", prefix+"*.", old.GetEntries(), now.GetEntries())
	case is == "properties":
		for name, v := range match(old.GetProperties(), now.GetProperties(), (*beaverv1.Property).GetName) {
			switch {
			case v.old == nil:
				r.add(Widens, "now returns %s", prefix+name)
			case v.now == nil:
				r.add(Narrows, "no longer returns %s", prefix+name)
			default:
				r.returns(prefix+name, prefix+name+".", v.old.GetSchema(), v.now.GetSchema())
				r.within("what it returns").rest(v.old, v.now, "schema", "required")
			}
		}
	default:
		for literal, v := range match(old.GetVariant().GetCases(), now.GetVariant().GetCases(), (*beaverv1.Case).GetLiteral) {
			r.within("case %q", literal).returns(what, prefix, caseSchema(old, v.old), caseSchema(now, v.now))
		}
	}
}

func pruning(s *beaverv1.Schema) string {
	switch {
	case s.GetVariant() != nil:
		return "variant on " + s.GetVariant().GetTag()
	case s.GetEntries() != nil:
		return "entries"
	case len(s.GetProperties()) > 0:
		return "properties"
	}
	return ""
}

func caseSchema(parent *beaverv1.Schema, c *beaverv1.Case) *beaverv1.Schema {
	if c == nil {
		return nil
	}
	return schema.CaseSchema(parent.GetVariant(), c)
}
