package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The names of a wrap's upstreams in the IR.
const (
	apiUpstream      = "api"
	databaseUpstream = "database"
)

func (c *compiler) compileWrap(n *node) {
	n.words(1, unbounded, "NAME { ... }")
	c.wrap, c.api, c.catalog = n, new(beaverv1.HttpUpstream), inline{c}
	for _, child := range n.children {
		c.inWrap[child.Name] = true
	}
	switch strings.Join(n.argumentTexts(), " ") {
	case "ward mcp aws ssm":
		c.compileSSM(n)
		return
	case "ward mcp aws s3":
		c.compileS3(n)
		return
	}
	var sentences []*sentence
	n.read(
		many("base-url", c.baseURL),
		many("auth", func(n *node) {
			c.inAuth = true
			c.api.Credentials = c.auth(n)
			c.inAuth = false
		}),
		many("header", c.header),
		once("database", c.database),
		many("allow-metacharacters", func(n *node) { n.words(1, unbounded, `"PARAMETER"...`) }),
		many("provider", c.provider),
		once("spec", c.spec),
		many("can never cannot override", func(n *node) { sentences = append(sentences, c.sentence(n)) }),
		then(func() { c.mint(slices.DeleteFunc(sentences, func(s *sentence) bool { return s == nil })) }),
		many("restrict", c.restrict),
		many("inherit", nil), // Merging has taken these away. The name is here to be suggested.
	)
	if c.api.GetBaseUrl() != nil {
		c.addAPI(apiUpstream, c.api)
	}
	sendsRequests := slices.ContainsFunc(c.grants, func(g *grant) bool { return g.tool.GetHttp() != nil })
	if sendsRequests && !n.has("auth") {
		n.errorf("`wrap` needs an `auth`; write `auth none` if the API takes no credential")
	}
	if len(c.grants) == 0 && c.faults.Count() == 0 {
		n.errorf("this `wrap` grants nothing; add a `can VERB RESOURCE` that no denial removes")
	}
}

func (c *compiler) addAPI(name string, api *beaverv1.HttpUpstream) {
	c.policy.Upstreams = append(c.policy.Upstreams, &beaverv1.Upstream{Name: name, Kind: &beaverv1.Upstream_Http{Http: api}})
}

func (c *compiler) baseURL(n *node) {
	if first := c.wrap.named("base-url")[0]; first.HasBlock != n.HasBlock {
		n.errorf("`base-url` is written in its other form at %v; keep one", first.place())
	}
	if n.HasBlock {
		c.api.BaseUrl = c.valueIn(n)
	} else {
		c.api.BaseUrl = literal(n.word(`"URL"`))
	}
	for _, source := range c.api.GetBaseUrl().GetSources() {
		if text := source.GetLiteral(); text != "" {
			if _, err := rest.ParseBaseURL(text); err != nil {
				n.errorf("this base URL cannot be used, since %v; write one such as `https://api.example.com/v1`", err)
			}
		}
	}
}

func (c *compiler) database(n *node) {
	n.choice("pgx")
	database := &beaverv1.Database{ConnectionString: c.valueIn(n)}
	c.policy.Upstreams = append(c.policy.Upstreams, &beaverv1.Upstream{Name: databaseUpstream, Kind: &beaverv1.Upstream_Database{Database: database}})
}

// provider accepts the node that command-line tools share with spec-mode files.
func (c *compiler) provider(n *node) {
	if !c.inWrap["spec"] {
		n.errorf("a `provider` is never run; use `%s`", strings.Join(allProviders, "`, `"))
		return
	}
	name := n.name()
	n.read(needed(once("exec", func(n *node) { n.words(1, unbounded, "COMMAND...") })))
	n.warnf("the provider `%s` is never run, so a value that names it falls to its next source", name)
}
