package openapi

import (
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// group is one oneOf or anyOf.
type group struct {
	branches   []*value
	exactlyOne bool
}

// groups returns the choices that are still open. One is closed when a branch of
// it is among the parts, as a subtype is that extends the schema which lists it.
func (c *converter) groups(p parts) (open []group) {
	for _, part := range p {
		found := []group{{part.get("oneOf").list(), true}, {part.get("anyOf").list(), false}}
		isChosen := func(branch *value) bool { return c.target(branch) != part && slices.Contains(p, c.target(branch)) }
		if part.has("discriminator") {
			branches := slices.Concat(found[0].branches, found[1].branches)
			if branches == nil {
				branches = c.subtypes(part)
			}
			if slices.ContainsFunc(branches, isChosen) {
				continue
			}
			found = []group{{c.tag(part, branches), false}}
		}
		for _, g := range found {
			g.branches = slices.DeleteFunc(slices.Clone(g.branches), func(branch *value) bool { return c.target(branch) == part })
			if len(g.branches) > 0 && !slices.ContainsFunc(g.branches, isChosen) {
				open = append(open, g)
			}
		}
	}
	return open
}

// target looks through a $ref that says nothing of its own.
func (c *converter) target(source *value) *value {
	for hops := 0; isBareRef(source) && hops < rawjson.MaxDepth; hops++ {
		source, _ = c.document.lookUp(source.get("$ref").text()) // Converting the branch reports it.
	}
	return source
}

// subtypes returns a $ref to each named schema that extends base, and to base.
func (c *converter) subtypes(base *value) (refs []*value) {
	folder, named := "#/components/schemas/", c.document.root.get("components", "schemas")
	if c.document.swagger {
		folder, named = "#/definitions/", c.document.root.get("definitions")
	}
	for name, source := range named.all() {
		if source == base || slices.ContainsFunc(source.get("allOf").list(), func(part *value) bool { return c.target(part) == base }) {
			refs = append(refs, &value{json: objectOf("$ref", rawjson.String(folder+pointerEscaper.Replace(name)))})
		}
	}
	if len(refs) < 2 {
		return nil
	}
	return refs
}

// tag returns the branches, each limited to the discriminator's values for it.
func (c *converter) tag(part *value, branches []*value) []*value {
	if tagged, done := c.derived[part]; done {
		return tagged
	}
	discriminator := part.get("discriminator")
	property := discriminator.text() + discriminator.get("propertyName").text()
	var tagged []*value
	for _, branch := range branches {
		ref := branch.get("$ref").text()
		var literals []string
		for literal, target := range discriminator.get("mapping").all() {
			if target.text() == ref || target.text() == path.Base(ref) {
				literals = append(literals, quoted(literal))
			}
		}
		statesItsTag := slices.ContainsFunc(c.gather(branch).each("properties"), func(properties *value) bool {
			return c.gather(properties.get(property)).has("enum", "const")
		})
		if literals == nil && !statesItsTag {
			literals = []string{quoted(pointerUnescaper.Replace(path.Base(ref)))}
		}
		switch {
		case c.target(branch) == part:
			branch = &value{json: []byte(`{` + tagRule(property, literals) + `}`)}
		case ref != "" && literals != nil:
			branch = &value{json: []byte(`{"$ref":` + quoted(ref) + `,` + tagRule(property, literals) + `}`)}
		}
		tagged = append(tagged, branch)
	}
	c.derived[part] = tagged
	return tagged
}

func tagRule(property string, literals []string) string {
	return `"required":[` + quoted(property) + `],"properties":{` + quoted(property) + `:{"enum":[` + strings.Join(literals, ",") + `]}}`
}

// choice returns a schema with one form for each branch, which includes the parts.
func (c *converter) choice(p parts, g group) *beaverv1.Schema {
	s := new(beaverv1.Schema)
	var forms []*beaverv1.Schema
	for _, branch := range g.branches {
		form := c.convert(asInput, append([]*value{branch}, p...)...)
		s.Nullable = s.GetNullable() || form.GetNullable()
		if form == nothing || slices.Equal(form.GetEnumJson(), []string{"null"}) {
			continue
		}
		if form = shallowCopy(form); form.GetRef() == "" {
			// What the branch got from the parts is said once, by the choice itself.
			form.Nullable = false
			form.Description = strings.TrimLeft(strings.TrimPrefix(form.GetDescription(), strings.TrimSpace(p.first("description").text())), ". ")
			form.Keywords = slices.DeleteFunc(slices.Clone(form.GetKeywords()), func(k *beaverv1.Keyword) bool { return k.GetName() == "default" })
		}
		forms = append(forms, form)
	}
	switch {
	case len(forms) == 0 && !s.GetNullable():
		return nothing
	case len(forms) == 0:
		s.EnumJson = []string{"null"}
	case len(forms) == 1 && forms[0].GetRef() == "":
		forms[0].Nullable = s.GetNullable()
		return forms[0]
	case c.tellsApart(g):
		s.OneOf = forms
	default:
		s.AnyOf = forms
	}
	return s
}

func shallowCopy(s *beaverv1.Schema) *beaverv1.Schema {
	copied := new(beaverv1.Schema)
	for field, value := range s.ProtoReflect().Range {
		copied.ProtoReflect().Set(field, value)
	}
	return copied
}

// tellsApart reports whether a value can be held to exactly one branch. It cannot
// when two differ only in what is not enforced, such as a format.
func (c *converter) tellsApart(g group) bool {
	if !g.exactlyOne {
		return false
	}
	seen := map[string]bool{}
	for _, branch := range g.branches {
		if c.gather(branch).has("format") {
			return false
		}
		encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(c.convert(asRule, branch)) // A failure makes two look alike.
		if seen[string(encoded)] {
			return false
		}
		seen[string(encoded)] = true
	}
	return true
}

// union returns the schema of a property that several branches describe, each in its way.
func (c *converter) union(sources []*value) *beaverv1.Schema {
	s := new(beaverv1.Schema)
	for _, source := range sources {
		if source == nil {
			continue
		}
		form := c.convert(asInput, source)
		if form != nothing && !slices.ContainsFunc(s.GetAnyOf(), func(other *beaverv1.Schema) bool { return proto.Equal(other, form) }) {
			s.AnyOf, s.Nullable = append(s.AnyOf, form), s.GetNullable() || form.GetNullable()
		}
	}
	switch len(s.GetAnyOf()) {
	case 0:
		return nothing
	case 1:
		return s.GetAnyOf()[0]
	}
	return s
}
