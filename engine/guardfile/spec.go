package guardfile

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// documented is the catalog of a file whose grants name operations of an API document.
type documented struct {
	*compiler
	// document is nil when it could not be read, which has been reported.
	document *openapi.Document
	// forwarded names the headers that come from the caller.
	forwarded []string
}

// spec loads the API document that the node names, and makes it c.catalog. It runs
// after base-url, auth and header have filled c.api, and before any sentence is read.
func (c *compiler) spec(n *node) {
	document := c.loadDocument(n)
	var forwarded []string
	for _, rule := range c.root.named("forward-header") {
		forwarded = append(forwarded, rule.argumentTexts()...)
	}
	c.catalog = documented{c, document, forwarded}
	for _, database := range c.wrap.named("database") {
		database.errorf("a `database` is for `sql` grants, which cannot stand beside a `spec`; move them to a file of their own")
	}
	if document == nil || c.inWrap["base-url"] {
		return
	}
	servers := document.Servers()
	if len(servers) == 0 {
		n.errorf("the document names no server; add `base-url \"https://HOST%s\"` to the `wrap`", document.BasePath())
	} else if _, err := rest.ParseBaseURL(servers[0]); err != nil {
		n.errorf("the document's server cannot be used, since %v; add a `base-url` to the `wrap`", err)
	} else {
		c.api.BaseUrl = literal(servers[0])
	}
}

func (c *compiler) loadDocument(n *node) *openapi.Document {
	name := n.word("FILE")
	if name == "" {
		return nil
	}
	if strings.ContainsAny(name, `/\`) {
		n.errorAt(n.Args[0].Pos, "an API document must lie beside the guardfile; copy it there, and give its name alone")
		return nil
	}
	document, err := c.files.Document(name)
	if err != nil {
		n.errorAt(n.Args[0].Pos, "%v", err)
	}
	return document
}

// supplied lists what the policy sends by itself.
func (c documented) supplied(body []*beaverv1.Member) openapi.Supplied {
	supplied := openapi.Supplied{Body: body}
	for _, header := range c.api.GetHeaders() {
		supplied.Headers = append(supplied.Headers, header.GetName())
		supplied.Cookies = append(supplied.Cookies, cookieNames(header.GetName(), header.GetValue())...)
	}
	for _, credential := range c.api.GetCredentials() {
		supplied.Headers, supplied.Query = append(supplied.Headers, credential.GetHeader()), append(supplied.Query, credential.GetQuery())
		supplied.Cookies = append(supplied.Cookies, cookieNames(credential.GetHeader(), credential.GetPrefix())...)
	}
	supplied.Headers = append(supplied.Headers, c.forwarded...)
	return supplied
}

func cookieNames(header, value string) (names []string) {
	for cookie := range strings.SplitSeq(value, ";") {
		if name, _, _ := strings.Cut(cookie, "="); header == "Cookie" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// elsewhere returns the server that the document gives the operation, unless the
// policy's base URL may be that server. certain is set when it plainly is not.
func (c documented) elsewhere(o *openapi.Operation) (server string, certain bool) {
	own := o.OwnServers()
	var base string
	if sources := c.api.GetBaseUrl().GetSources(); len(sources) > 0 {
		if parsed, err := rest.ParseBaseURL(sources[0].GetLiteral()); err == nil {
			base = parsed.String()
		}
	}
	if len(own) == 0 || slices.Contains(own, base) {
		return "", false
	}
	return own[0], slices.Contains(c.document.Servers(), base)
}
