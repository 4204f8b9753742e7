package guardfile

import (
	"slices"
)

// An upstream may read a missing filter as "all". So where a base narrows an operation
// by a restricted name, a tier cannot grant that operation without it.

// filter is a name that narrows what an operation reaches, and a grant that sends it.
type filter struct {
	name string
	by   *grant
}

// filterNames leaves out a body's fields, since what a write omits stays as it was.
func (g *grant) filterNames() []string {
	names := slices.Clone(g.tool.GetSql().GetArguments())
	for _, parameter := range g.tool.GetHttp().GetQuery() {
		names = append(names, parameter.GetName())
	}
	if g.document != nil {
		names = append(names, g.document.rootArguments...)
	}
	return names
}

// filtersByOperation has each restricted name once for each tier, and includes restated grants.
func (c *compiler) filtersByOperation() map[string][]filter {
	type key struct {
		operation, name string
		tier            *tier
	}
	filters, seen := map[string][]filter{}, map[key]bool{}
	restricted := map[string]bool{}
	for _, rule := range c.wrap.named("restrict") {
		if len(rule.Args) > 0 {
			restricted[firstWordIn(rule.Args[0].Text)] = true
		}
	}
	for _, offered := range c.offered {
		for _, g := range append([]*grant{offered}, offered.restates...) {
			if !g.inherited() {
				continue
			}
			for _, name := range g.filterNames() {
				if k := (key{g.operation, name, g.tier}); !seen[k] && restricted[firstWordIn(name)] {
					seen[k], filters[g.operation] = true, append(filters[g.operation], filter{name, g})
				}
			}
		}
	}
	return filters
}

func (c *compiler) checkFilterKept(n *node, g *grant, name string) {
	sends := func(sent string) bool { return spelledAs(sent, name) }
	if slices.ContainsFunc(slices.Concat(g.filterNames(), c.mentions().pinned[g]), sends) {
		return
	}
	for _, f := range c.mentions().filters[g.operation] {
		if sends(f.name) && g.tier.answersTo(f.by.tier) {
			g.errorf("this leaves out `%s`, which the grant at %v sends, so the rule at %v would not bind it; add it, or grant this in the base", f.name, f.by.place(), n.place())
			return
		}
	}
}
