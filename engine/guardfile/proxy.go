package guardfile

import (
	"math"
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const mcpUpstream = "mcp"

var sha256Text = regexp.MustCompile(`^[0-9a-f]{64}$`)

// compileProxyRoot is compileRoot for a file that fronts another MCP server.
func (c *compiler) compileProxyRoot() {
	c.root.read(
		many("oauth2-client", c.oauthClient),
		once("mcp-upstream", c.compileProxy),
		once("server-info", c.serverInfo),
		then(c.defaultServerInfo),
		many("withhold", c.withhold),
		many("pin", c.pinArguments),
		many("confirm", c.confirm),
		once("rate-limit", c.rateLimit),
		many("timeout", c.timeout),
		once("circuit-breaker", c.circuitBreaker),
		many("redact", c.redact),
		many("description", func(n *node) { n.text() }),
		once("instructions", c.instructions),
		many("icon", c.icon),
	)
}

func (c *compiler) compileProxy(n *node) {
	n.name()
	endpoint := new(beaverv1.McpEndpoint)
	upstream := &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Endpoint{Endpoint: endpoint}}
	n.read(
		needed(once("url", func(n *node) {
			address := n.word(`"https://..."`)
			if _, err := mcpclient.ParseURL(address); err != nil && !n.failed {
				n.errorf("this URL cannot be used, since %v; write one such as `https://notes.example.com/mcp`", err)
			}
			endpoint.Url = ir.Text(address)
		})),
		once("transport", func(n *node) {
			if endpoint.Protocol = beaverv1.McpEndpoint_PROTOCOL_STREAMABLE; n.choice("streamable-http", "sse") == "sse" {
				endpoint.Protocol = beaverv1.McpEndpoint_PROTOCOL_SSE
			}
		}),
		once("annotation-coverage", annotationCoverage),
		once("auth", func(n *node) { endpoint.Headers = c.proxyAuth(n) }),
		many("can", c.proxiedTool),
		many("can-read", func(n *node) {
			upstream.ReadableUris = append(upstream.ReadableUris, n.words(1, unbounded, `"URI-GLOB"...`)...)
		}),
		many("can-prompt", func(n *node) { upstream.Prompts = append(upstream.Prompts, n.words(1, unbounded, `"NAME"...`)...) }),
		many("restrict", c.restrictProxied),
	)
	c.policy.Upstreams = append(c.policy.Upstreams, &beaverv1.Upstream{Name: mcpUpstream, Kind: &beaverv1.Upstream_Mcp{Mcp: upstream}})
}

// annotationCoverage checks a record that `pull` leaves for readers.
func annotationCoverage(n *node) {
	kind := n.choice("declared", "partial", "undeclared")
	n.need("annotated", "0")
	n.need("silent", "0")
	annotated, silent := n.count("annotated", 0, math.MaxUint32), n.count("silent", 0, math.MaxUint32)
	if n.failed {
		return
	}
	if want := Coverage(int(*annotated), int(*silent)); kind != want {
		n.errorf("these counts do not make `%s`; write `%s`, or correct them", kind, want)
	}
}

// Coverage names how many of an upstream's tools say whether they only read.
func Coverage(annotated, silent int) string {
	switch {
	case annotated == 0:
		return "undeclared"
	case silent == 0:
		return "declared"
	}
	return "partial"
}

func (c *compiler) proxyAuth(n *node) (headers []*beaverv1.NamedTemplate) {
	for _, credential := range c.auth(n) {
		if credential.GetQuery() != "" {
			n.errorf("an MCP server takes its credential in a header; use `bearer` or `header-token`")
			return nil
		}
		template := ir.Template(ir.TextPart(credential.GetPrefix()), ir.ValuePart(credential.GetValue()))
		headers = append(headers, &beaverv1.NamedTemplate{Name: credential.GetHeader(), Value: template})
	}
	return headers
}

func (c *compiler) proxiedTool(n *node) {
	action := &beaverv1.McpCall{Upstream: mcpUpstream, Name: n.word(`"TOOL"`)}
	if sum, parts := n.option("sha256"), n.option("parts"); sum != "" || parts != "" {
		if action.Accepted = (&beaverv1.Fingerprint{Sha256: strings.ToLower(sum), Parts: parts}); !sha256Text.MatchString(action.GetAccepted().GetSha256()) {
			n.errorf("`sha256` is not 64 hexadecimal digits; let `mcp-beaver pull --update` write it")
		}
	}
	if strings.Contains(action.GetName(), wildcard) {
		n.errorf("a proxied tool is named exactly, so that a new one is never let in unseen; let `mcp-beaver pull` write the list")
	}
	g := &grant{sentence: &sentence{node: n}, tool: &beaverv1.Tool{
		Name: action.GetName(), Controls: new(beaverv1.Controls), Shaping: new(beaverv1.Shaping), Action: &beaverv1.Tool_Mcp{Mcp: action},
	}}
	if !n.failed && c.serve(n, g.tool) {
		c.grants, c.grantsNamed[action.GetName()] = append(c.grants, g), g
	}
}

// restrictProxied gives the rule to every tool, since only the upstream knows which has the argument.
func (c *compiler) restrictProxied(n *node) {
	if name, globs := restriction(n); name != "" {
		for _, g := range c.grants {
			c.bind(n, g, &beaverv1.Restriction{Argument: &beaverv1.ArgumentPath{Keys: []string{name}}, Globs: globs})
		}
	}
}

func (c *compiler) pinArguments(n *node) {
	g := c.controlled(n)
	if g == nil {
		return
	}
	n.read(needed(many("argument", func(n *node) {
		value := c.sourceAfter(n, 1, `"NAME" PROVIDER "ADDRESS"`, allProviders)
		if !n.failed && c.claim(n, "the pin on `%s` of `%s`", n.Args[0].Text, g.tool.GetName()) {
			g.tool.Controls.Pins = append(g.tool.Controls.Pins, &beaverv1.Pin{Argument: n.Args[0].Text, Value: value})
		}
	})))
}
