package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
)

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

// deniedBy returns each operation that a denial names, once.
func (c *compiler) deniedBy(s *sentence) []string {
	operations := c.catalog.denial(s)
	slices.Sort(operations)
	return slices.Compact(operations)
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
		later, g.restates = earlier[0], append(g.restates, earlier[0])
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
	operations := slices.Clone(c.displaced[tool])
	if named := c.index().named[tool]; named != nil {
		for _, g := range append(slices.Concat(c.casesOf(named), c.sharers(named)), named) {
			operations = append(operations, g.operation)
		}
	} else {
		// The name is only a guess at an operation, so failing to find one is no fault.
		guess := newNode(n.tier.quiet(), &kdl.Node{Name: "never", Pos: n.Pos})
		operations = c.deniedBy(&sentence{node: guess, verb: verb, resource: resource, denies: true})
	}
	slices.Sort(operations)
	for _, operation := range slices.Compact(operations) {
		for _, g := range c.index().byOperation[operation] {
			if c.serves(g) && g.tier.answersTo(n.tier) && g.tool.GetName() != tool {
				found = append(found, g)
			}
		}
	}
	return found
}
