package guardfile

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}

// inline is the catalog of a file whose grants spell out their own requests.
type inline struct{ *compiler }

// inlineGrant is a grant whose block is being read.
type inlineGrant struct {
	*compiler
	*grant
	request *beaverv1.HttpRequest
	// wireNames holds the names that the query already has.
	wireNames map[string]bool
	groups    []*node

	body, fixed []*beaverv1.Member
	fixedAt     map[string]int
	// targets are the keys that `map` fills.
	targets map[string]bool
	// branches holds the objects on the way to each `map` source, and nil for the source itself.
	branches map[string]*beaverv1.Schema
}

func (c inline) grants(s *sentence) []*grant {
	if s.resource == wildcard {
		s.errorf("`\"*\"` needs an API document to expand in; name the resource, or add a `spec`")
		return nil
	}
	g := &inlineGrant{
		compiler: c.compiler, grant: newGrant(s, s.resource),
		wireNames: map[string]bool{}, fixedAt: map[string]int{}, targets: map[string]bool{}, branches: map[string]*beaverv1.Schema{},
	}
	g.request = &beaverv1.HttpRequest{Upstream: apiUpstream, Method: cmp.Or(methodOf(s.verb), http.MethodPost)}
	path := once("path", g.path)
	path.required = !s.has("sql")
	s.read(
		once("method", func(n *node) { g.request.Method = method(n, n.word(`"GET"`)) }),
		path,
		then(func() { g.send(g.request) }),
		many("query", g.query),
		then(g.exclusiveGroups),
		many("body", g.bodyNode),
		many("set", g.set),
		then(g.buildBody),
		once("graphql", g.graphql),
		once("sql", g.sql),
		once("describe", func(n *node) { g.tool.Description = n.text() }),
		once("raw-response", func(*node) { g.request.RawResponse = true }),
		once("fail-when", g.readFailWhen),
		many("returns", g.returns),
	)
	s.excludes("sql", "path", "method", "query", "body", "set", "graphql", "raw-response")
	s.excludes("graphql", "body", "set")
	s.excludes("raw-response", "fail-when", "returns")
	if methodOf(s.verb) == "" && !s.has("method", "sql", "graphql") {
		s.warnf("tool `%s`: the verb `%s` stands for no method, so it is sent as POST; state `method` to say so", g.tool.GetName(), s.verb)
	}
	sortQuery(g.request)
	return []*grant{g.grant}
}

// denial has no document to look the sentence up in. It finds the operations of the
// grants that its words or their routes point to, and of any that lie within those
// or share their effects.
func (c inline) denial(s *sentence) (operations []string) {
	meant := slices.Concat(c.paraphrased(s), c.index().byRoute[c.index().meaning(s.verb, s.resource)])
	var cases []*grant
	s.read(
		once("op", func(n *node) {
			n.need("method", `"DELETE"`)
			n.need("path", `"/things/{id}"`)
			path, _, _ := strings.Cut(n.option("path"), "?")
			request := &beaverv1.HttpRequest{Method: method(n, n.option("method")), Path: path}
			operations, c.denied = append(operations, operationOf(request.GetMethod(), path)), append(c.denied, request)
			cases = c.index().routes.within(request)
		}),
		many("message describe", func(n *node) { n.text() }),
	)
	seen := map[string]bool{}
	for _, g := range meant {
		if path := g.operation + g.tool.GetHttp().GetPath(); !seen[path] {
			seen[path], cases = true, append(append(cases, g), c.casesOf(g)...)
		}
	}
	clear(seen)
	for _, g := range c.paraphrased(s) {
		if !seen[g.operation] {
			seen[g.operation], cases = true, append(cases, c.sharers(g)...)
		}
	}
	for _, g := range cases {
		operations = append(operations, g.operation)
	}
	return operations
}

func method(n *node, written string) string {
	upper := strings.ToUpper(written)
	if written != "" && !slices.Contains(methods, upper) {
		n.unknown(n.Pos, "method", written, methods)
	}
	return upper
}

// excludes blames the children that cannot stand beside the named one.
func (n *node) excludes(name string, others ...string) {
	if n.has(name) {
		for _, child := range n.named(others...) {
			child.errorf("`%s` cannot stand beside `%s`; remove one", child.Name, name)
		}
	}
}

func (g *inlineGrant) readFailWhen(n *node) {
	expression := n.word(`"EXPRESSION"`)
	if _, err := shape.CheckFailWhen(expression); err != nil && !n.failed {
		n.errorAt(n.Args[0].Pos, "this is not valid JMESPath (%v); write a test such as `errors` or `state != 'open'`", err)
		return
	}
	g.failWhen, g.tool.Shaping.FailWhen = n, &beaverv1.FailWhen{Expression: expression, Variables: g.fixed}
}

// checkFailWhen waits for the pins, which an expression may refer to.
func (c *compiler) checkFailWhen() {
	for _, g := range c.grants {
		if g.failWhen == nil {
			continue
		}
		var bound []string
		for _, input := range g.tool.GetInput().GetProperties() {
			bound = append(bound, input.GetName())
		}
		for _, fixed := range g.tool.GetShaping().GetFailWhen().GetVariables() {
			bound = append(bound, fixed.GetName())
		}
		for _, pin := range g.tool.GetControls().GetPins() {
			bound = append(bound, pin.GetArgument())
		}
		used, _ := shape.CheckFailWhen(g.tool.GetShaping().GetFailWhen().GetExpression())
		for _, name := range used {
			if !slices.Contains(bound, name) {
				g.failWhen.unknown(g.failWhen.Args[0].Pos, "variable", name, bound)
			}
		}
	}
}

func (g *inlineGrant) returns(n *node) {
	var kept []*beaverv1.Property
	if n.isBlock() {
		kept = fields(n)
	}
	seen := map[string]bool{}
	for _, name := range n.flatNames() {
		if seen[name] {
			n.errorf("`%s` is named twice; keep one", name)
		}
		seen[name], kept = true, append(kept, &beaverv1.Property{Name: name})
	}
	returns := cmp.Or(g.tool.GetShaping().GetReturns(), &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT})
	returns.Properties = append(returns.Properties, kept...)
	g.tool.Shaping.Returns = returns
}

// isBlock tells the two forms of `query`, `body` and `returns` apart.
func (n *node) isBlock() bool {
	if len(n.children) > 0 == (len(n.Args) > 0) {
		n.errorf("`%s` takes either names or a block of fields; write `%s \"a\" \"b\"` or `%s { field \"a\" type=\"string\" }`", n.Name, n.Name, n.Name)
	}
	return len(n.children) > 0
}

func (n *node) flatNames() []string {
	if len(n.children) > 0 {
		return nil
	}
	return n.words(0, unbounded, `"NAME"...`)
}
