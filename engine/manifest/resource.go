package manifest

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	uriVariable = regexp.MustCompile(`\{(\w+)\}`)
	// loosePlaceholder matches a secret, so as to pass over it, or a name in one or two braces.
	loosePlaceholder = regexp.MustCompile(secretReference.String() + `|\{\{\w+\}\}|\{\w+\}`)
)

func (c *compiler) resource(v *yamltree.Value) {
	fields := v.AsBlock("name", "uri", "description", "mime_type", "execute", "response", "cache")
	uri := fields.Need("uri")
	resource := &beaverv1.Resource{
		Name: prose(fields.Need("name")), Uri: prose(uri), Description: prose(fields.Get("description")),
		MimeType: cmp.Or(prose(fields.Get("mime_type")), "application/json"),
	}
	c.claim(uri, "resource URI")
	c.Policy.Resources = append(c.Policy.Resources, resource)
	s := c.newScope(resource.GetUri())
	s.declareVariables(uri)
	resource.Template = len(s.parameters) > 0
	s.tool.Shaping = c.shaping(fields.Get("response"), beaverv1.Presentation_PRESENTATION_DOCUMENT)
	if ttl := duration(fields.Get("cache").AsBlock("ttl_seconds").Need("ttl_seconds"), 0, 1, time.Second); ttl != nil {
		s.tool.Controls.Cache = &beaverv1.Cache{Ttl: ttl}
	}

	execute := fields.Need("execute").AsBlock("type", "content", "url", "connection", "method", "path", "headers")
	switch execute.Need("type").AsOneOf("static", "fetch", "connection") {
	case "static":
		resource.Text = prose(execute.Need("content"))
		fields.Ignore("on static content", "response")
		execute.Ignore("on static content", "url", "connection", "method", "path", "headers")
		return
	case "fetch":
		s.fetch(execute)
		execute.Ignore("on a fetch", "content", "connection", "method", "path")
	case "connection":
		s.readThrough(execute)
		execute.Ignore("with a connection", "content", "url", "headers")
	}
	resource.Reader, c.Policy.Readers = s.tool.GetName(), append(c.Policy.Readers, s.tool)
}

func (s *scope) declareVariables(uri *yamltree.Value) {
	if !uri.Is(yamltree.String) {
		return
	}
	if uri.Text == "" || strings.ContainsAny(uriVariable.ReplaceAllString(uri.Text, ""), "{}") {
		uri.Errorf("is neither a URI nor a template; write one such as `docs://guide` or `depot://parcels/{id}`")
	}
	for _, match := range uriVariable.FindAllStringSubmatch(uri.Text, -1) {
		if s.parameters[match[1]] != nil {
			uri.Errorf("has the variable `%.100s` twice; rename one", match[1])
			return
		}
		s.declare(&beaverv1.Property{Name: match[1], Schema: &beaverv1.Schema{Type: beaverv1.Type_TYPE_STRING}, Required: true})
	}
}

// doubleBraces rewrites {id} as {{id}}, for each of the URI's variables.
func (s *scope) doubleBraces(written string) string {
	return loosePlaceholder.ReplaceAllStringFunc(written, func(match string) string {
		if s.parameters[match[1:len(match)-1]] != nil {
			return "{" + match + "}"
		}
		return match
	})
}

// fetch has an upstream of its own, so that it gets no connection's credentials.
func (s *scope) fetch(execute *yamltree.Value) {
	address := execute.Need("url")
	if !address.Expect(yamltree.String) {
		return
	}
	k := s.newConnection("resource " + s.tool.GetName())
	if s.connections[k.name] != nil {
		s.refuse(address, "a connection has the name `%.100s`, which this needs; rename it", k.name)
	}
	page, _, _ := strings.Cut(s.doubleBraces(address.Text), "#")
	origin, rest := splitOrigin(page)
	if placeholder.MatchString(origin) {
		address.Errorf("a caller must not choose the host; use variables only in the path and the query")
	} else {
		checkURL(address, origin)
	}
	k.api.BaseUrl = s.withSecrets(origin, false)
	s.headers(k, execute.Get("headers"))
	s.tool.Hints = hintsOf(http.MethodGet)
	request := s.send(k, http.MethodGet)
	s.address(request, address, "", rest)
	s.query(request, nil)
}

func (s *scope) readThrough(execute *yamltree.Value) {
	method, k := cmp.Or(execute.Get("method").AsOneOf(methods...), http.MethodGet), s.connectionNamed(execute.Need("connection"))
	s.tool.Hints = hintsOf(method)
	request, path := s.send(k, method), execute.Get("path")
	s.address(request, cmp.Or(path, execute), k.prefix, cmp.Or(s.doubleBraces(path.AsString()), "/"))
	s.query(request, nil)
}
