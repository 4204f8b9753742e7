package guardfile

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	maxWidgetBytes = 10 << 20
	appMediaType   = "text/html;profile=mcp-app"
)

func (c *compiler) app(n *node) {
	app := &beaverv1.App{Domain: n.option("domain"), PrefersBorder: n.tristate("prefers-border")}
	resource := &beaverv1.Resource{Name: n.name(), Title: n.option("title"), MimeType: appMediaType, App: app}
	uri := n.option("uri")
	if uri != "" && !strings.HasPrefix(uri, "ui://") {
		n.errorf("an app's `uri` starts with `ui://`; write one such as `ui://%s/view.html`", resource.GetName())
	}
	origins := func(list *[]string) func(*node) {
		return func(n *node) { *list = append(*list, n.words(1, unbounded, `"ORIGIN"...`)...) }
	}
	n.read(
		once("description", func(n *node) { resource.Description = n.text() }),
		needed(many("tool", func(n *node) { c.linkApp(n, uri) })),
		many("csp", func(n *node) {
			n.read(many("connect", origins(&app.ConnectDomains)), many("resource", origins(&app.ResourceDomains)),
				many("frame", origins(&app.FrameDomains)), many("base-uri", origins(&app.BaseUriDomains)))
		}),
		many("permission", func(n *node) {
			app.Permissions = n.distinct(app.GetPermissions(), "permission", "camera", "microphone", "geolocation", "clipboardWrite")
		}),
	)
	if links := n.named("tool"); links != nil && !slices.ContainsFunc(links, func(link *node) bool { return !link.dropped }) {
		n.drop("none of its tools is left")
		return
	}
	resource.Text = c.widget(n)
	if c.claim(n, "the app `%s`", resource.GetName()) {
		c.addResource(n, resource)
	}
}

func (c *compiler) linkApp(n *node, uri string) {
	link := &beaverv1.AppLink{ResourceUri: uri, Visibility: strings.Fields(n.option("visibility"))}
	for _, audience := range link.GetVisibility() {
		n.oneOf(kdl.Value{Text: audience, Pos: n.Pos}, "visibility", "model", "app")
	}
	if tool := c.servedTool(n); tool != nil && c.claim(n, "an app for `%s`", tool.GetName()) {
		tool.App = link
	}
}

func (c *compiler) widget(n *node) string {
	n.need("file", `"widget.html"`)
	written := n.option("file")
	if written == "" {
		return ""
	}
	if path.IsAbs(written) {
		n.errorf("`file` is absolute, and would not travel with the guardfile; make it relative to this file")
		return ""
	}
	name := n.tier.resolve(written)
	content, err := c.files.Attachment(name, maxWidgetBytes)
	switch content = bytes.TrimPrefix(content, []byte("\uFEFF")); {
	case err != nil:
		n.errorf("%v; `file` is relative to this guardfile", err)
	case len(content) == 0 || !utf8.Valid(content):
		n.errorf("`%s` is empty, or is not UTF-8; save the widget's HTML as UTF-8", written)
	case n.inherited():
		n.setProp("file", kdl.Value{Text: name}) // The flat file stands where the served one does.
	}
	return string(content)
}
