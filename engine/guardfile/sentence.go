package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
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

// denials finds the sentences that remove a grant, by its operation or by its words.
type denials struct {
	byOperation map[string][]*sentence
	byWords     map[phrase][]*sentence
}

func (s *sentence) spells(g *grant) bool {
	return s.verb == g.verb && (s.resource == g.resource || s.resource == wildcard)
}

func (d denials) of(g *grant) []*sentence {
	aliased := slices.DeleteFunc(slices.Clone(d.byOperation[g.operation]), func(s *sentence) bool { return s.spells(g) })
	return slices.Concat(d.byWords[phrase{g.verb, g.resource}], d.byWords[phrase{g.verb, wildcard}], aliased)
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

// deniedBy returns each operation that a denial names, once.
func (c *compiler) deniedBy(s *sentence) []string {
	operations := c.catalog.denial(s)
	slices.Sort(operations)
	return slices.Compact(operations)
}

// offer lets a named grant, or an earlier wildcard, keep a name from a wildcard.
func (c *compiler) offer(cans []*sentence) {
	taken := map[string]bool{}
	for _, expanding := range []bool{false, true} {
		for _, s := range cans {
			if expanding != (s.resource == wildcard) {
				continue
			}
			for _, g := range c.catalog.grants(s) {
				if name := g.tool.GetName(); !expanding || !taken[name] {
					c.offered, taken[name] = append(c.offered, g), true
				}
			}
		}
	}
}

// survives judges a grant by its denials. An override lifts only the denials of the
// files that its own file inherits, so a lower tier always has the last word.
func (c *compiler) survives(g *grant, denials []*sentence) bool {
	s, named := g.sentence, g.sentence.resource != wildcard
	lifts, survives := false, true
	for _, d := range denials {
		switch inherited := s.tier.inherits(d.tier); {
		case s.override && (inherited || d.tier == s.tier && s.tier.parents == nil):
			lifts = true
		case named && inherited:
			s.errorf("this is denied at %v; write `override can %s %s` to allow it on purpose", d.place(), s.verb, s.resource)
			survives = false
		default:
			if survives = false; named && d.tier == s.tier && !d.spells(g) {
				s.warnf("`%s` is not served, since it reaches an operation that is denied at %v", g.tool.GetName(), d.place())
			}
		}
	}
	reroutes := c.reroutes(g)
	if s.override && !lifts && !reroutes && survives && !s.failed {
		s.errorf("there is no denial or inherited grant for this to override; write `can %s %s`", s.verb, s.resource)
	}
	if s.override && (!lifts || !survives) {
		s.demote() // In the flat file it would have nothing to lift, or would lift too much.
	}
	return survives
}

// reroutes reports whether the grant restates an inherited one with another
// operation. Each tier on the way that does so must have written `override`.
func (c *compiler) reroutes(g *grant) (rerouted bool) {
	for later := g; later.replaces != nil; {
		s := c.sentence(later.replaces)
		if s == nil || s.resource == wildcard {
			break
		}
		earlier := c.catalog.grants(s)
		if len(earlier) == 0 {
			break
		}
		if differs := earlier[0].operation != later.operation; differs && !later.override {
			later.errorf("the inherited grant at %v is for another operation; write `override can %s %s` to change it on purpose", s.place(), s.verb, s.resource)
		} else if later == g {
			rerouted = differs
		}
		later = earlier[0]
	}
	return rerouted
}

// aliases returns the grants of lower tiers that reach the operation which n names
// by a tool's name, under another name.
func (c *compiler) aliases(n *node, tool string) (found []*grant) {
	verb, resource, _ := strings.Cut(tool, "_")
	if !n.inherited() || resource == "" {
		return nil
	}
	var operations []string
	if named := c.index().named[tool]; named != nil {
		for _, g := range append(c.casesOf(named), named) {
			operations = append(operations, g.operation)
		}
	} else {
		// The name is only a guess at an operation, so failing to find one is no fault.
		guess := newNode(n.tier.quiet(), &kdl.Node{Name: "never", Pos: n.Pos})
		operations = c.deniedBy(&sentence{node: guess, verb: verb, resource: resource, denies: true})
	}
	for _, operation := range operations {
		for _, g := range c.index().byOperation[operation] {
			if c.serves(g) && g.tier.inherits(n.tier) && g.tool.GetName() != tool {
				found = append(found, g)
			}
		}
	}
	return found
}
