package openapi

import (
	"cmp"
	"fmt"
	"slices"
)

// parts are schemas that all apply to one value, with their $ref and allOf spread out.
type parts []*value

func (c *converter) gather(sources ...*value) (p parts) {
	seen := map[*value]bool{nil: true}
	var add func(*value)
	add = func(source *value) {
		c.spend(1)
		if seen[source] || c.err != nil {
			return
		}
		seen[source] = true
		if !isBareRef(source) {
			p = append(p, source)
		}
		if ref := source.get("$ref"); ref != nil {
			target, err := c.document.lookUp(ref.text())
			c.fail(err)
			add(target)
		}
		for _, part := range source.get("allOf").list() {
			add(part)
		}
	}
	for _, source := range sources {
		if _, err := c.document.follow(source); err != nil {
			c.fail(err)
		}
		add(source)
	}
	return p
}

// key is the same for the same parts. Only the first one's place matters, since
// its description is the one that is shown.
func (p parts) key(m mode) string {
	addresses := make([]string, len(p))
	for i, part := range p {
		addresses[i] = fmt.Sprintf("%p", part)
	}
	slices.Sort(addresses[min(1, len(p)):])
	return fmt.Sprint(m, addresses)
}

func isBareRef(source *value) bool { return source.has("$ref") && len(source.names) == 1 }

// each returns the keyword's value in every part that has it.
func (p parts) each(keyword string) (values []*value) {
	for _, part := range p {
		if v := part.get(keyword); v != nil {
			values = append(values, v)
		}
	}
	return values
}

func (p parts) first(keyword string) *value { return cmp.Or(p.each(keyword)...) }

func (p parts) has(keywords ...string) bool {
	return slices.ContainsFunc(p, func(part *value) bool { return part.has(keywords...) })
}

func (p parts) flag(keyword string) bool {
	return slices.ContainsFunc(p.each(keyword), (*value).isTrue)
}
