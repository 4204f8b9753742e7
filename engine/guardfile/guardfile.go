// Package guardfile compiles KDL guardfiles to the policy IR.
//
// It works in three steps. The files of an inherit chain are merged into one tree
// of nodes. The sentences of its wrap mint tools, and its rules bind them. Then
// each sibling of the wrap adds a control or some context.
package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Files finds a guardfile and the files that it names.
type Files interface {
	// Policy returns a guardfile. A name uses slashes, and is relative to the
	// folder of the guardfile that is served.
	Policy(name string) ([]byte, error)
	// Attachment returns a widget, unless it is over limit bytes.
	Attachment(name string, limit int64) ([]byte, error)
	// Document returns an API document.
	Document(name string) (*openapi.Document, error)
	// Show returns the name as an error should give it.
	Show(name string) string
}

// Output is a compiled guardfile.
type Output struct {
	Policy   *beaverv1.Policy
	Warnings []string
	// Flat compiles to the same policy, and inherits nothing.
	Flat []byte
	// Places says where each tool's rules were written.
	Places map[call.ToolRule]diagnostic.Place
}

// compiler holds one compilation. Its steps record faults and go on, so that all
// of a file's faults are reported at once.
type compiler struct {
	files  Files
	faults diagnostic.List
	policy *beaverv1.Policy
	// inAuth is set while the credentials of a REST API are read.
	inAuth bool
	places map[call.ToolRule]diagnostic.Place

	wrap, root  *node
	api         *beaverv1.HttpUpstream
	catalog     catalog
	grants      []*grant
	grantsNamed map[string]*grant
	// offered includes the grants that a denial has removed.
	offered []*grant
	// displaced holds the operations of a base's wildcards whose names lower tiers have taken.
	displaced map[string][]string
	indexed   *grantIndex
	mentioned *mentions
	// denied holds the routes that denials have named, or have removed a grant of.
	denied []*beaverv1.HttpRequest
	// inWrap holds the names of the wrap's children.
	inWrap  map[string]bool
	tools   map[string]*beaverv1.Tool
	claimed map[string]*node
	clients []string
	// awsResults holds each tool's output schema, in a file for SSM or S3.
	awsResults map[*grant]string
}

// Compile compiles the named guardfile. It reads no secret and opens no connection.
func Compile(name string, files Files) (*Output, error) {
	c := &compiler{
		files: files, policy: new(beaverv1.Policy), places: map[call.ToolRule]diagnostic.Place{},
		grantsNamed: map[string]*grant{}, tools: map[string]*beaverv1.Tool{}, claimed: map[string]*node{},
		inWrap: map[string]bool{}, displaced: map[string][]string{},
	}
	source, err := files.Policy(name)
	if err != nil {
		return nil, err
	}
	switch c.root = c.load(name, source); {
	case c.root == nil:
	case c.root.has("mcp-upstream"):
		c.compileProxyRoot()
	default:
		c.compileRoot()
	}
	if err := c.faults.Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(c.policy.Tools, func(a, b *beaverv1.Tool) int { return strings.Compare(a.GetName(), b.GetName()) })
	if len(c.root.tier.parents) > 0 {
		source = c.root.print()
	}
	return &Output{Policy: c.policy, Warnings: c.faults.Warnings(), Flat: source, Places: c.places}, nil
}

// compileRoot lists the top-level nodes, each after those that it may refer to.
func (c *compiler) compileRoot() {
	c.root.read(
		many("oauth2-client", c.oauthClient),
		once("wrap", c.compileWrap),
		once("server-info", c.serverInfo),
		then(func() {
			if c.awsResults == nil {
				c.defaultServerInfo()
			}
		}),
		many("withhold", c.withhold),

		many("pin", c.pin),
		many("confirm", c.confirm),
		then(c.confirmAliases),
		many("cache", c.cache),
		once("rate-limit", c.rateLimit),
		many("forward-header", c.forwardHeader),
		many("ignore-undeclared-arguments", c.ignoreUndeclared),
		many("reject-empty-argument", c.rejectEmptyArgument),
		many("timeout", c.timeout),
		many("retry", c.retry),
		once("circuit-breaker", c.circuitBreaker),
		many("extract", c.extract),
		many("redact", c.redact),
		then(c.checkRenamedFields),
		then(c.keepClear),
		then(c.guardRedirects),
		many("select", c.selectPaths),
		many("limit", c.limit),
		many("reject-empty", c.rejectEmpty),
		then(c.checkFailWhen),

		many("description", func(n *node) { n.text() }),
		once("instructions", c.instructions),
		many("icon", c.icon),
		many("resource", c.resource),
		many("prompt", c.prompt),
		many("app", c.app),
		then(c.listAWSTools),
	)
}

// serve adds a tool to the policy, unless its name is taken.
func (c *compiler) serve(n *node, tool *beaverv1.Tool) bool {
	if !c.claim(n, "tool `%s`", tool.GetName()) {
		return false
	}
	checkToolName(n, tool.GetName())
	c.tools[tool.GetName()] = tool
	c.policy.Tools = append(c.policy.Tools, tool)
	c.places[call.ToolRule{Tool: tool.GetName()}] = n.place()
	return true
}

// serves is false for a grant that a denial has removed.
func (c *compiler) serves(g *grant) bool { return c.grantsNamed[g.tool.GetName()] == g }

// note records that n states one of a tool's rules.
func (c *compiler) note(n *node, tool *beaverv1.Tool, rule call.Rule) {
	c.places[call.ToolRule{Tool: tool.GetName(), Rule: rule}] = n.place()
}
