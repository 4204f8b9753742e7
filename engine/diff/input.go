package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// inputs compares two input schemas. A schema also rewrites values, and later
// rules see what it wrote: so a change narrows only if all that still passes is
// passed on as before.
type inputs struct {
	report
	// path is empty for the arguments as a whole.
	path string
	// pinned arguments have left the schema, but are still sent.
	pinned []string
	// spelled is set if a rule looks at how a number is written.
	spelled bool
}

func (r report) input(old, now *beaverv1.Tool, pinned []string) {
	if proto.Equal(old.GetInput(), now.GetInput()) {
		return
	}
	a, b := unworded(old.GetInput()), unworded(now.GetInput())
	if proto.Equal(a, b) {
		r.add(Neutral, "the description of its arguments changed")
		return
	}
	spelled := len(old.GetControls().GetRestrictions())+len(a.GetKeyRestrictions())+len(old.GetHttp().GetExcludedPaths()) > 0
	inputs{report: r, pinned: pinned, spelled: spelled}.compare(a, b)
}

// unworded returns a schema without what is only published.
func unworded(s *beaverv1.Schema) *beaverv1.Schema {
	s = proto.CloneOf(cmp.Or(s, &beaverv1.Schema{}))
	ir.Walk(s, func(message proto.Message) bool {
		if s, ok := message.(*beaverv1.Schema); ok {
			s.Description, s.Keywords = "", nil
		}
		return true
	})
	return s
}

func (in inputs) child(suffix string) inputs {
	path := strings.TrimPrefix(in.path+suffix, ".")
	return inputs{report: in.within("argument %q", path), path: path, spelled: in.spelled}
}

func (in inputs) compare(old, now *beaverv1.Schema) {
	if proto.Equal(old, now) {
		return
	}
	if from, to := old.GetType(), now.GetType(); from != to {
		typeName := func(t beaverv1.Type) string { return cmp.Or(schema.TypeName(t), "any value") }
		if from != beaverv1.Type_TYPE_NUMBER || to != beaverv1.Type_TYPE_INTEGER || in.spelled {
			in.add(Widens, "its type goes from %s to %s", typeName(from), typeName(to))
			return
		}
		in.add(Narrows, "must now be an integer")
	}
	if old.GetDefaultJson() != now.GetDefaultJson() {
		in.add(Widens, "its default changed")
	}
	if from, to := old.GetUndeclared(), now.GetUndeclared(); from != to {
		if to == beaverv1.Undeclared_UNDECLARED_UNSPECIFIED {
			in.add(Narrows, "now refuses undeclared keys")
		} else {
			in.add(Widens, "now %ss undeclared keys", strings.ToLower(strings.TrimPrefix(to.String(), "UNDECLARED_")))
		}
	}
	in.choices("its values", old.GetEnumJson(), now.GetEnumJson())
	in.properties(old, now)
	in.exclusive(old, now)
	in.keyRestrictions(old.GetKeyRestrictions(), now.GetKeyRestrictions())

	judged := append(in.bounds(old, now), "type", "default_json", "undeclared", "enum_json", "properties", "exclusive", "key_restrictions")
	if old.GetItems() != nil && now.GetItems() != nil {
		in.child("[]").compare(old.GetItems(), now.GetItems())
		judged = append(judged, "items")
	}
	if old.GetEntries() != nil && now.GetEntries() != nil {
		in.child(".*").compare(old.GetEntries(), now.GetEntries())
		judged = append(judged, "entries")
	}
	if old.GetVariant() != nil && now.GetVariant() != nil {
		in.variant(old, now)
		judged = append(judged, "variant")
	}
	in.rest(old, now, judged...)
}

func (in inputs) properties(old, now *beaverv1.Schema) {
	closed := now.GetUndeclared() == beaverv1.Undeclared_UNDECLARED_UNSPECIFIED && now.GetEntries() == nil &&
		len(now.GetPatternEntries())+len(now.GetAnyOf())+len(now.GetOneOf()) == 0
	for name, v := range match(old.GetProperties(), now.GetProperties(), (*beaverv1.Property).GetName) {
		switch in, pinned := in.child("."+name), slices.Contains(in.pinned, name); {
		case v.old == nil:
			in.add(Widens, "new")
		case v.now != nil:
			in.guard(v.old.GetRequired(), v.now.GetRequired(), "required")
			in.compare(v.old.GetSchema(), v.now.GetSchema())
			in.rest(v.old, v.now, "required", "schema")
		case !closed:
			in.add(Widens, "removed, so that it is no longer checked")
		case pinned:
		case v.old.GetRequired() || v.old.GetSchema().GetDefaultJson() != "":
			in.add(Widens, "removed, though every request used to carry it")
		default:
			in.add(Narrows, "removed")
		}
	}
}

// exclusive compares groups as the pairs in them, among arguments that can still be sent.
func (in inputs) exclusive(old, now *beaverv1.Schema) {
	sent := func(name string) bool {
		return slices.ContainsFunc(now.GetProperties(), func(p *beaverv1.Property) bool { return p.GetName() == name })
	}
	pairs := func(s *beaverv1.Schema) (pairs []string) {
		for _, group := range s.GetExclusive() {
			for _, a := range group.GetNames() {
				for _, b := range group.GetNames() {
					if a < b && sent(a) && sent(b) {
						pairs = append(pairs, fmt.Sprintf("%q together with %q", a, b))
					}
				}
			}
		}
		return pairs
	}
	a, b := pairs(old), pairs(now)
	for _, pair := range without(a, b) {
		in.guard(true, false, "refuses "+pair)
	}
	for _, pair := range without(b, a) {
		in.guard(false, true, "refuses "+pair)
	}
	for _, group := range old.GetExclusive() {
		if slices.ContainsFunc(group.GetNames(), func(name string) bool { return slices.Contains(in.pinned, name) }) {
			in.add(Widens, "a pin can now go out together with the others of %q", group.GetNames())
		}
	}
}

func (in inputs) variant(old, now *beaverv1.Schema) {
	for literal, v := range match(old.GetVariant().GetCases(), now.GetVariant().GetCases(), (*beaverv1.Case).GetLiteral) {
		switch {
		case v.old == nil:
			in.add(Widens, "new case %q", literal)
		case v.now == nil:
			in.add(Narrows, "the case %q is gone", literal)
		default:
			in.child("("+literal+")").compare(caseSchema(old, v.old), caseSchema(now, v.now))
			in.rest(v.old, v.now, "properties")
		}
	}
	in.rest(old.GetVariant(), now.GetVariant(), "cases")
}
