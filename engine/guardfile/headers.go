package guardfile

import (
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *compiler) auth(n *node) (credentials []*beaverv1.Credential) {
	inHeader := func(name, prefix string, value *beaverv1.Value) []*beaverv1.Credential {
		return []*beaverv1.Credential{{Placement: &beaverv1.Credential_Header{Header: name}, Prefix: prefix, Value: value}}
	}
	switch n.choice("none", "bearer", "header-token", "query-param") {
	case "bearer":
		return inHeader("Authorization", "Bearer ", c.valueIn(n))
	case "header-token":
		var name, prefix string
		value := c.valueIn(n,
			needed(once("header", func(n *node) { name = headerName(n, n.name()) })),
			once("prefix", func(n *node) { prefix = headerValue(n, n.anyText()) }),
		)
		return inHeader(name, prefix, value)
	case "query-param":
		n.read(needed(many("param", func(param *node) {
			name := param.name()
			if slices.ContainsFunc(credentials, func(other *beaverv1.Credential) bool { return other.GetQuery() == name }) {
				param.errorf("the parameter `%s` is stated twice; keep one", name)
			}
			credentials = append(credentials, &beaverv1.Credential{Placement: &beaverv1.Credential_Query{Query: name}, Value: c.valueIn(param)})
		})))
	}
	return credentials
}

func (c *compiler) header(n *node) {
	words := n.words(2, 2, `"Name" "value"`)
	if words == nil {
		return
	}
	name := headerName(n, words[0])
	if name == "Authorization" {
		n.errorf("`Authorization` is a credential; state it with `auth`, which keeps it out of results and logs")
	} else if c.claim(n, "header `%s`", name) {
		c.api.Headers = append(c.api.Headers, &beaverv1.FixedHeader{Name: name, Value: headerValue(n, words[1])})
	}
}

// headerName returns the name in its canonical form.
func headerName(n *node, name string) string {
	canonical, err := ir.HeaderName(name)
	if err != nil && name != "" {
		n.errorf("%v", err)
	} else if canonical == "Content-Type" {
		n.errorf("the `Content-Type` header follows from the request itself; remove it")
	}
	return canonical
}

func headerValue(n *node, value string) string {
	if !httpguts.ValidHeaderFieldValue(value) {
		n.errorf("a header cannot hold a line break or a control character; remove it")
	}
	return value
}
