package guardfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// specBlock is what a sentence's block says in spec mode.
type specBlock struct {
	// op is nil when the operation is found by convention.
	op               *node
	id, method, path string
	body             []*beaverv1.Member
	description      string
}

func readSpecBlock(s *sentence) (b specBlock) {
	s.read(
		once("op", func(n *node) {
			if b.op = n; s.resource == wildcard {
				n.errorf("`op` picks one operation, so it cannot follow `\"*\"`; name the resource")
			} else if len(n.Props) == 0 {
				b.id = n.word(`"OPERATION-ID"`)
			} else {
				n.need("method", `"POST"`)
				n.need("path", `"/things/{id}"`)
				b.method, b.path = strings.ToUpper(n.option("method")), n.option("path")
			}
		}),
		many("body", func(n *node) { b.body = fixedMembers(n) }),
		once("describe", func(n *node) { b.description = n.text() }),
		many("message", func(n *node) { n.text() }),
	)
	if s.resource == wildcard && !openapi.TakesWildcard(s.verb) {
		s.errorf("`%s` cannot take `\"*\"`; use get, view, list, create, add, set, edit, close, reopen, archive, unarchive, delete or remove", s.verb)
	}
	return b
}

// usable reports whether there is a document, and a sentence fit to look up in it.
func (c documented) usable(s *sentence, b specBlock) bool {
	return c.document != nil && (b.op == nil || !b.op.failed) && (s.resource != wildcard || openapi.TakesWildcard(s.verb))
}

func (c documented) picked(b specBlock) []*openapi.Operation {
	if b.id != "" {
		return c.document.WithID(b.id)
	}
	return c.document.WithRoute(b.method, b.path)
}

func (c documented) grants(s *sentence) []*grant {
	b := readSpecBlock(s)
	usable := c.usable(s, b)
	if usable && s.resource == wildcard {
		return c.expand(s, b)
	}
	g := newGrant(s, s.resource)
	if !usable {
		s.failed = true // The cause has been reported, and the tool's inputs are unknown.
	} else if o := c.resolve(s, b); o != nil {
		if err := c.fill(g, o, b); err != nil {
			s.errorf("%v cannot be served, since %v; leave it out, or mend the document", o, err)
		}
	}
	if s.resource == wildcard {
		return nil
	}
	return []*grant{g}
}

func (c documented) resolve(s *sentence, b specBlock) *openapi.Operation {
	blamed, found := s.node, []*openapi.Operation(nil)
	if b.op != nil {
		blamed, found = b.op, c.picked(b)
	} else {
		found = c.document.Find(s.verb, s.resource)
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		blamed.errorf("this fits %d operations; pick one:%s", len(found), c.linesFor(s, found))
	case !s.tier.faults.Full():
		nearest := c.document.Nearest(s.verb, cmp.Or(b.id, b.path, s.resource))
		blamed.errorf("the document has no such operation; the nearest are:%s", c.linesFor(s, nearest))
	}
	s.failed = true
	return nil
}

// linesFor returns, for each operation, the sentence as it would pick that one.
func (c documented) linesFor(s *sentence, operations []*openapi.Operation) string {
	const most = 10
	keyword := s.Name
	if s.override {
		keyword = "override can"
	}
	var lines strings.Builder
	for _, o := range operations[:min(len(operations), most)] {
		op := fmt.Sprintf("op %q", o.ID)
		if o.ID == "" || len(c.document.WithID(o.ID)) > 1 {
			op = fmt.Sprintf("op method=%q path=%q", o.Method, o.Path)
		}
		fmt.Fprintf(&lines, "\n%s %s %s { %s }  // %s", keyword, s.verb, s.resource, op, strings.Join(strings.Fields(o.String()), " "))
	}
	return lines.String()
}

func (c documented) expand(s *sentence, b specBlock) (grants []*grant) {
	expansions := c.document.Expand(s.verb)
	if len(expansions) == 0 {
		s.errorf("the document has nothing to %s; remove this, or name an operation with `op`", s.verb)
	}
	for _, e := range expansions {
		g := newGrant(s, e.Resource)
		if name := g.tool.GetName(); !portableName.MatchString(name) {
			s.warnf("%v is left out, since hosts would refuse the tool name `%.100s`; grant it by `op` under another", e.Operation, name)
		} else if err := c.fill(g, e.Operation, b); err != nil {
			s.warnf("`%s` is left out: %v cannot be served, since %v", name, e.Operation, err)
		} else {
			grants = append(grants, g)
		}
	}
	return grants
}

// fill gives the grant the operation's inputs and request.
func (c documented) fill(g *grant, o *openapi.Operation, b specBlock) error {
	server, certain := c.elsewhere(o)
	if certain {
		return fmt.Errorf("it lives at %s, and needs a guardfile with that `base-url`", server)
	}
	tool, err := o.Tool(c.supplied(b.body))
	if err != nil {
		return err
	}
	if server != "" {
		g.warnf("the document serves %v from %s, but it is sent to the `base-url`", o, server)
	}
	g.tool.Description = cmp.Or(b.description, tool.Description, g.tool.GetDescription())
	g.tool.Input.Definitions = tool.Input.GetDefinitions()
	for _, input := range tool.Input.GetProperties() {
		c.declare(g, g.node, input)
		g.alias(tool.SentAs[input.GetName()], input.GetName())
	}
	tool.Request.Upstream = apiUpstream
	sortQuery(tool.Request)
	g.send(tool.Request)
	g.operation = operationOf(o.Method, o.Path)
	return nil
}

// denial binds what the sentence resolves to, and what any grant with its words does.
func (c documented) denial(s *sentence) (operations []string) {
	b := readSpecBlock(s)
	if !c.usable(s, b) {
		s.failed = true
		return nil
	}
	var denied []*openapi.Operation
	if b.op == nil {
		denied = c.document.Denied(s.verb, s.resource)
	} else if denied = c.picked(b); len(denied) == 0 {
		c.resolve(s, b)
	}
	for _, o := range denied {
		operations = append(operations, operationOf(o.Method, o.Path))
		for _, path := range o.Templates() {
			c.denied = append(c.denied, &beaverv1.HttpRequest{Method: o.Method, Path: path})
		}
	}
	for _, g := range c.paraphrased(s) {
		if g.operation != "" {
			operations = append(operations, g.operation)
		}
	}
	return operations
}
