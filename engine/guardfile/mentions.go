package guardfile

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// mentions finds the grants that a restriction may bind, so that none needs a pass
// over them all. It errs towards finding too many.
type mentions struct {
	byWord map[string][]*grant
	// open are those that take keys which they do not declare.
	open []*grant

	parameters map[string]bool
	pinned     map[*grant][]string
	filters    map[string][]filter
	// incomplete is set if a fault may have cost some grant an input.
	incomplete bool
}

// wordsIn takes apart names such as repo[owner], paths and JSON alike.
func wordsIn(text string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.ToUpper(text)), func(r rune) bool { return r <= ' ' || strings.ContainsRune(`[]{}"\/`, r) })
}

func firstWordIn(name string) string { return append(wordsIn(name), "")[0] }

func (m *mentions) of(name string) (grants []*grant) {
	seen := map[*grant]bool{}
	for _, g := range slices.Concat(m.byWord[firstWordIn(name)], m.open) {
		if !seen[g] {
			grants, seen[g] = append(grants, g), true
		}
	}
	return grants
}

// mentions may be called once every grant has been offered.
func (c *compiler) mentions() *mentions {
	if c.mentioned != nil {
		return c.mentioned
	}
	m := &mentions{byWord: map[string][]*grant{}, parameters: map[string]bool{}, pinned: map[*grant][]string{}, filters: c.filtersByOperation()}
	for _, pin := range c.root.named("pin") {
		for _, query := range pin.named("query") {
			if len(pin.Args) > 0 && len(query.Args) > 0 {
				g := c.grantsNamed[pin.Args[0].Text]
				m.pinned[g] = append(m.pinned[g], query.Args[0].Text)
			}
		}
	}
	for _, g := range c.offered {
		_, open := schema.HoldsKey(g.tool.GetInput(), "")
		if m.incomplete = m.incomplete || g.incomplete(); open {
			m.open = append(m.open, g)
		}
		for name := range g.sentAs {
			m.parameters[name] = true
		}
		texts := slices.Concat(propertyNames(g.tool.GetInput()), m.pinned[g], slices.Collect(maps.Keys(g.sentAs)), c.written(g))
		for _, f := range m.filters[g.operation] {
			texts = append(texts, f.name)
		}
		for _, word := range append(wordsIn(strings.Join(texts, " ")), "") {
			if known := m.byWord[word]; known == nil || known[len(known)-1] != g {
				m.byWord[word] = append(known, g)
			}
		}
	}
	c.mentioned = m
	return m
}

// written returns the parts of a request that may name a parameter which is no input.
func (c *compiler) written(g *grant) []string {
	request := g.tool.GetHttp()
	texts := []string{string(fixedBody(g))}
	for _, parameter := range request.GetQuery() {
		texts = append(texts, parameter.GetName())
	}
	for _, argument := range g.graphQLArguments() {
		texts = append(texts, argument.Name)
	}
	if c.root.tier.parents != nil {
		for _, template := range c.templatesOf(g) {
			texts = append(texts, template.path)
		}
	}
	return texts
}

func propertyNames(input *beaverv1.Schema) (names []string) {
	ir.Walk(input, func(message proto.Message) bool {
		switch m := message.(type) {
		case *beaverv1.Property:
			names = append(names, m.GetName())
		case *beaverv1.Variant:
			names = append(names, m.GetTag())
		}
		return true
	})
	return names
}
