package guardfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxCacheTTL = 24 * time.Hour

// callerOnlyHeaders are between the caller and us, and never go upstream.
var callerOnlyHeaders = []string{"Authorization", "Proxy-Authorization", "Cookie", "Traceparent", "Mcp-Session-Id", "Mcp-Protocol-Version"}

// servedTool returns the tool that the node's argument names. It returns nil if
// there is none, and an inherited node is then dropped.
func (c *compiler) servedTool(n *node) *beaverv1.Tool {
	name := n.word(`"TOOL"`)
	switch {
	case c.tools[name] != nil || name == "":
	case n.inherited():
		n.drop("there is no tool `%s` here", name)
	default:
		n.unknown(n.Args[0].Pos, "tool", name, keysOf(n, c.grantsNamed))
	}
	return c.tools[name]
}

// controlled returns the grant that a control names, if no node of its kind has yet.
func (c *compiler) controlled(n *node) *grant {
	if g := c.grantOf(n); g != nil && c.claim(n, "`%s` for `%s`", n.Name, g.tool.GetName()) {
		return g
	}
	return nil
}

func (c *compiler) grantOf(n *node) *grant {
	tool := c.servedTool(n)
	if tool != nil && c.grantsNamed[tool.GetName()] == nil {
		n.errorf("`%s` reaches no upstream, so `%s` would do nothing; name a granted tool", tool.GetName(), n.Name)
	}
	return c.grantsNamed[tool.GetName()]
}

func (c *compiler) pin(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	request := g.tool.GetHttp()
	if request == nil {
		n.errorf("`%s` sends no query to pin; write the value into its statement", g.tool.GetName())
		return
	}
	n.read(needed(many("query", func(n *node) {
		pin := &beaverv1.Pin{Value: c.sourceAfter(n, 1, `"NAME" PROVIDER "ADDRESS"`, allProviders)}
		if from := n.option("from"); from != "" {
			if pin.FromQuery = strings.TrimPrefix(from, "query:"); pin.GetFromQuery() == "" || pin.GetFromQuery() == from {
				n.errorf("`from` picks a parameter out of a URL; write `from=\"query:NAME\"`")
			}
		}
		if n.failed {
			return
		}
		pin.Argument = n.Args[0].Text
		if g.sentAs[pin.GetArgument()] != nil || slices.ContainsFunc(request.GetQuery(), func(p *beaverv1.QueryParameter) bool { return p.GetName() == pin.GetArgument() }) {
			n.errorf("`%s` already has a parameter `%s`; a pinned one must not also be an input", g.tool.GetName(), pin.GetArgument())
		}
		g.tool.Controls.Pins = append(g.tool.Controls.Pins, pin)
		request.Query = append(request.Query, &beaverv1.QueryParameter{Name: pin.GetArgument(), Value: ir.Argument(pin.GetArgument())})
	})))
	sortQuery(request)
}

func (c *compiler) confirm(n *node) {
	tool, message := c.servedTool(n), n.option("message")
	if g := c.grantsNamed[tool.GetName()]; g != nil && c.claim(n, "`confirm` for `%s`", tool.GetName()) {
		tool.Controls.Confirmation = &beaverv1.Confirmation{Message: cmp.Or(message, fmt.Sprintf("Run %s?", tool.GetName()))}
		c.note(n, tool, call.Rule{Kind: call.ConfirmRule})
	}
}

// confirmAliases keeps a grant from dodging a `confirm` by writing a value into the
// path, or a tier by using another name. The flat file gets a `confirm` for that name too.
func (c *compiler) confirmAliases() {
	for _, n := range c.root.named("confirm") {
		if n.failed {
			continue
		}
		for _, g := range append(c.aliases(n, n.Args[0].Text), c.servedCasesOf(n.Args[0].Text)...) {
			if g.tool.GetControls().GetConfirmation() == nil {
				copied := newNode(n.tier, &kdl.Node{Name: n.Name, Pos: n.Pos, Props: n.Props, Args: []kdl.Value{{Text: g.tool.GetName()}}})
				c.root.children = append(c.root.children, copied)
				c.confirm(copied)
			}
		}
	}
}

func (c *compiler) cache(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	n.need("ttl", `"15m"`)
	written, _ := n.prop("ttl")
	if n.failed {
		return
	}
	switch ttl := n.duration(written.Pos, written.Text); {
	case ttl > maxCacheTTL:
		n.errorAt(written.Pos, "`ttl` is above the limit; use 24h or less")
	case !g.reads || g.tool.GetHints().GetDestructive():
		n.errorf("`%s` may write, and a cached write would silently not happen; cache only tools that read", g.tool.GetName())
	case g.tool.GetControls().GetConfirmation() != nil:
		n.errorf("`%s` has `confirm`, so each call must run; remove one of the two", g.tool.GetName())
	default:
		g.tool.Controls.Cache = &beaverv1.Cache{Ttl: durationpb.New(ttl)}
	}
}

func (c *compiler) forwardHeader(n *node) {
	rule := &beaverv1.ForwardedHeader{Name: headerName(n, n.name()), Required: n.flag("required")}
	if slices.Contains(callerOnlyHeaders, rule.GetName()) {
		n.errorf("the caller's `%s` is for this server alone, and never goes upstream; forward a header of your own", rule.GetName())
	}
	if n.failed || !c.claim(n, "`forward-header` for `%s`", rule.GetName()) {
		return
	}
	for _, g := range c.grants {
		g.tool.Controls.ForwardedHeaders = append(g.tool.Controls.ForwardedHeaders, rule)
		c.note(n, g.tool, call.Rule{Kind: call.HeaderRule, Subject: rule.GetName()})
	}
}

func (c *compiler) ignoreUndeclared(n *node) {
	if g := c.controlled(n); g != nil && !g.mapped {
		n.errorf("`%s` has no `map`, so an unknown argument is a mistake that its caller should hear of; remove this", g.tool.GetName())
	} else if g != nil {
		g.tool.Input.Undeclared = beaverv1.Undeclared_UNDECLARED_DROP
	}
}

func (c *compiler) rejectEmptyArgument(n *node) {
	g := c.grantOf(n)
	if g == nil {
		return
	}
	n.need("field", `"NAME"`)
	name := n.option("field")
	if n.failed || !c.claim(n, "`%s` for `%s` of `%s`", n.Name, name, g.tool.GetName()) {
		return
	}
	if g.sentAs[name] == nil {
		n.unknown(n.Pos, "field", name, keysOf(n, g.inputs))
	}
	for _, argument := range g.sentAs[name] {
		g.tool.Controls.NonEmptyArguments = append(g.tool.Controls.NonEmptyArguments, argument)
		c.note(n, g.tool, call.Rule{Kind: call.NonEmptyRule, Subject: strings.Join(argument.GetKeys(), ".")})
	}
}
