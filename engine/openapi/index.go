package openapi

import (
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// index spares each grant a pass over all operations. Each part is built on first use.
type index struct {
	tree  *route.Tree[*Operation]
	named map[operationName][]*Operation
	// mentions holds positions in Operations, by each singular of each of their words.
	mentions map[string][]int
}

// operationName is an id, or else a method and a path.
type operationName struct{ id, method, path string }

func (d *Document) routes() *route.Tree[*Operation] {
	if d.tree == nil {
		d.tree = new(route.Tree[*Operation])
		for _, o := range d.Operations {
			d.tree.Add(o.segments(), o)
		}
	}
	return d.tree
}

// WithID returns the operations that have the id. A flawed document may have several.
func (d *Document) WithID(id string) []*Operation { return d.withName(operationName{id: id}) }

// WithRoute returns the operation at a path that is spelled as in the document.
func (d *Document) WithRoute(method, path string) []*Operation {
	return d.withName(operationName{method: method, path: path})
}

func (d *Document) withName(name operationName) []*Operation {
	if d.named == nil {
		d.named = map[operationName][]*Operation{}
		for _, o := range d.Operations {
			for _, name := range []operationName{{id: o.ID}, {method: o.Method, path: o.Path}} {
				d.named[name] = append(d.named[name], o)
			}
		}
	}
	return slices.Clip(d.named[name])
}

// mentioning returns the operations whose path or id has some form of the word.
func (d *Document) mentioning(word string) (found []*Operation) {
	if d.mentions == nil {
		d.mentions = map[string][]int{}
		for i, o := range d.Operations {
			for _, word := range slices.Concat(o.Segments, o.idWords) {
				for _, singular := range []string{stem(word), d.Singular(word)} {
					d.mentions[singular] = append(d.mentions[singular], i)
				}
			}
		}
	}
	positions := slices.Concat(d.mentions[stem(word)], d.mentions[d.Singular(word)])
	slices.Sort(positions)
	for _, i := range slices.Compact(positions) {
		found = append(found, d.Operations[i])
	}
	return found
}
