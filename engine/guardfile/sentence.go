package guardfile

import (
	"slices"
)

const wildcard = "*"

// sentence is a `can`, an `override can`, or a denial.
type sentence struct {
	*node
	verb, resource   string
	denies, override bool
}

// catalog gives sentences their meaning: the grants' own blocks in an inline file,
// and the API document in spec mode. It reads the sentences' blocks.
type catalog interface {
	// grants returns what a `can` offers: one grant, or any number for a wildcard.
	// A grant that has a fault is still returned, if it has a name.
	grants(can *sentence) []*grant
	// denial returns the operations that the sentence names, however grants spell
	// them. It returns nil when the sentence names nothing that is known.
	denial(never *sentence) []string
}

// sentence reads a sentence's words, and leaves its block for the catalog.
func (c *compiler) sentence(n *node) *sentence {
	s := &sentence{node: n, denies: n.Name == "never" || n.Name == "cannot", override: n.Name == "override"}
	skip, usage := 0, "VERB RESOURCE"
	if s.override {
		if skip, usage = 1, "can VERB RESOURCE"; !n.overrides("can") {
			n.errorf("only a grant or a restriction can be overridden; write `override can ...` or `override restrict ...`")
			return nil
		}
	}
	if c.inWrap["spec"] && (len(n.Args) > skip+2 || len(n.Props) > 0) {
		n.warnf("the words after the verb and the resource have no effect")
		n.Args, n.Props = n.Args[:min(len(n.Args), skip+2)], nil
	}
	words := n.words(skip+2, skip+2, usage)
	if words == nil {
		return nil
	}
	s.verb, s.resource, n.readBlock = words[skip], words[skip+1], true
	if s.override && s.resource == wildcard {
		n.errorf("an `override` must name what it allows; replace `\"*\"` with a resource")
		return nil
	}
	return s
}

// mint turns the sentences into tools.
func (c *compiler) mint(sentences []*sentence) {
	d := denials{map[string][]*sentence{}, map[phrase][]*sentence{}}
	c.offer(slices.DeleteFunc(slices.Clone(sentences), func(s *sentence) bool { return s.denies }))
	for _, s := range sentences {
		if !s.denies {
			continue
		}
		operations := c.deniedBy(s)
		if operations == nil && s.resource != wildcard && !s.failed && c.paraphrased(s) == nil {
			s.warnf("`%s %s %s` matches nothing, so it protects nothing", s.Name, s.verb, s.resource)
		}
		for _, operation := range operations {
			d.byOperation[operation] = append(d.byOperation[operation], s)
		}
		words := phrase{s.verb, s.resource}
		d.byWords[words] = append(d.byWords[words], s)
	}
	for _, g := range c.offered {
		if !c.survives(g, d.of(g)) {
			c.denied = append(c.denied, g.tool.GetHttp())
		} else if c.serve(g.node, g.tool) {
			c.grants, c.grantsNamed[g.tool.GetName()] = append(c.grants, g), g
		}
	}
}

// offer lets a named grant, or an earlier wildcard, keep a name from a wildcard.
func (c *compiler) offer(cans []*sentence) {
	taken := map[string]*grant{}
	for _, expanding := range []bool{false, true} {
		for _, s := range cans {
			if expanding != (s.resource == wildcard) {
				continue
			}
			for _, g := range c.catalog.grants(s) {
				if name := g.tool.GetName(); !expanding || taken[name] == nil {
					c.offered, taken[name] = append(c.offered, g), g
				} else if taken[name].tier.answersTo(g.tier) {
					c.displaced[name] = append(c.displaced[name], g.operation)
				}
			}
		}
	}
}
