package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// maxInlined is the encoded size past which a schema is stated once and referred
	// to, so that schemas which repeat each other cannot multiply.
	maxInlined = 16 << 10
	// maxSteps bounds the work on one operation's schemas. It halves after each
	// overrun, down to minSteps, or a wildcard could pay it a thousand times.
	maxSteps, minSteps = 200_000, 5_000
	// maxDepth allows for a long chain of $refs through a large API's types.
	maxDepth = 1000
	// bytesPerStep is how much of a repeated schema counts as a step.
	bytesPerStep = 128
)

// mode says what a schema is converted for.
type mode bool

const (
	// asInput schemas are published. Their objects refuse keys that the document
	// neither names nor explicitly allows.
	asInput mode = false
	// asRule schemas only test a value, and mean just what JSON Schema says.
	asRule mode = true
)

// converter turns the JSON Schemas of one operation into the IR. It keeps the
// first error and goes on. What it returns may be shared, and must not be changed.
type converter struct {
	document *Document
	known    map[string]*conversion
	// defined holds the conversions that something refers to.
	defined map[string]*conversion
	// derived holds the schemas that are made up for a piece of the document. Each
	// is made once, since recursion is recognised by meeting the same parts again.
	derived      map[*value][]*value
	steps, depth int
	err          error
}

type conversion struct {
	// schema is nil while its parts are being converted.
	schema, ref *beaverv1.Schema
	size        int
}

func newConverter(d *Document) *converter {
	return &converter{document: d, known: map[string]*conversion{}, defined: map[string]*conversion{}, derived: map[*value][]*value{}}
}

func (c *converter) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *converter) spend(steps int) {
	if c.steps += steps; c.err == nil && c.steps > max(maxSteps>>c.document.overruns, minSteps) {
		c.document.overruns++
		c.err = errors.New("its schemas combine in too many ways")
	}
}

// convert returns the schema of the values that fit all of the sources.
func (c *converter) convert(m mode, sources ...*value) *beaverv1.Schema {
	p := c.gather(sources...)
	if c.err != nil {
		return new(beaverv1.Schema)
	}
	key := p.key(m)
	known := c.known[key]
	if known == nil {
		known = new(conversion)
		c.known[key] = known
		if c.depth++; c.depth > maxDepth {
			c.fail(fmt.Errorf("its schemas are nested more than %d deep", maxDepth))
		}
		known.schema = c.build(m, p)
		c.depth--
		known.size = proto.Size(known.schema)
	}
	if known.ref == nil && known.schema != nil && known.size <= maxInlined {
		c.spend(known.size / bytesPerStep)
		return known.schema
	}
	if known.ref == nil {
		known.ref = &beaverv1.Schema{Ref: fmt.Sprint("schema", len(c.defined)+1)}
		c.defined[known.ref.GetRef()] = known
	}
	summarise(known.ref, known.schema)
	return known.ref
}

// summarise gives a reference what is published when its definition is not.
func summarise(ref, definition *beaverv1.Schema) {
	ref.Type, ref.Nullable, ref.Description = definition.GetType(), definition.GetNullable(), definition.GetDescription()
}

// open returns a copy of the schema, or of the one that it refers to.
func (c *converter) open(s *beaverv1.Schema) *beaverv1.Schema {
	if known := c.defined[s.GetRef()]; known != nil {
		s = known.schema
	}
	return proto.CloneOf(s)
}

// define gives an outermost schema the definitions that it needs.
func (c *converter) define(root *beaverv1.Schema) {
	var definitions []*beaverv1.Definition
	seen := map[string]bool{}
	var visit func(s *beaverv1.Schema)
	visit = func(s *beaverv1.Schema) {
		for _, child := range schema.Children(s) {
			visit(child)
		}
		if name := s.GetRef(); name != "" {
			definition := c.defined[name].schema
			if summarise(s, definition); !seen[name] {
				seen[name], definitions = true, append(definitions, &beaverv1.Definition{Name: name, Schema: definition})
				visit(definition)
			}
		}
	}
	visit(root)
	root.Definitions = definitions
}

// unsupported lists the keywords whose rule the IR cannot state.
var unsupported = []string{"$dynamicRef", "$recursiveRef", "minContains", "maxContains", "unevaluatedItems"}

// nothing is the schema that no value fits.
var nothing = &beaverv1.Schema{Not: new(beaverv1.Schema)}

func (c *converter) build(m mode, p parts) *beaverv1.Schema {
	for _, keyword := range unsupported {
		if p.has(keyword) {
			c.fail(fmt.Errorf("a schema uses `%s`, which cannot be enforced", keyword))
		}
	}
	types, nullable, err := typesOf(m, p)
	c.fail(err)
	groups := c.groups(p)
	var s *beaverv1.Schema
	switch {
	case slices.ContainsFunc(p, (*value).isFalse) || len(types) == 0 && !nullable:
		return nothing
	case len(types) == 0:
		s = &beaverv1.Schema{EnumJson: []string{"null"}}
	case m == asInput && len(groups) > 0 && !p.has("properties"):
		s = c.choice(p, groups[0])
	case len(types) == 1:
		s = c.typed(m, p, types[0], groups)
	default:
		s = new(beaverv1.Schema)
		for _, t := range types {
			if form := c.typed(m, p, t, groups); form != nothing {
				s.AnyOf = append(s.AnyOf, form)
			}
		}
	}
	if s == nothing {
		return s
	}
	s.Nullable = s.GetNullable() || nullable
	if m == asInput {
		annotate(s, p)
	}
	return s
}

// annotate adds what is published but not enforced. A default is among that: it
// is what the upstream does with an absent value, so sending it could reset a field.
func annotate(s *beaverv1.Schema, p parts) {
	if own := strings.TrimSpace(cmp.Or(p.first("description").text(), p.first("title").text())); !strings.HasPrefix(s.GetDescription(), own) {
		s.Description = addSentence(own, s.GetDescription())
	}
	if p.flag("deprecated") {
		s.Description = addSentence("Deprecated", s.GetDescription())
	}
	if fallback := p.first("default"); fallback != nil && keyword(s, "default") == "" {
		if fitting := fitting(s, []string{fallback.compact()}); len(fitting) == 1 {
			s.Keywords = append(s.Keywords, &beaverv1.Keyword{Name: "default", Json: fitting[0]})
		}
	}
}

func keyword(s *beaverv1.Schema, name string) string {
	for _, k := range s.GetKeywords() {
		if k.GetName() == name {
			return k.GetJson()
		}
	}
	return ""
}
