package guardfile

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var fullURL = regexp.MustCompile(`^(?i:https?)://[^/?]*`)

func (g *inlineGrant) path(n *node) {
	path := n.anyText()
	if n.failed {
		return
	}
	if origin := fullURL.FindString(path); origin != "" {
		path = path[len(origin):]
		g.ownOrigin(n, origin)
	} else {
		g.checkJoin(n, path)
	}
	path, query, _ := strings.Cut(path, "?")
	template, err := route.Parse(path)
	if err != nil {
		n.errorAt(n.Args[0].Pos, "%v; write a path such as `/things/{id}`", err)
		return
	}
	g.request.Path = path
	for _, name := range template.Parameters() {
		g.pathParameter(n, name)
	}
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" {
			g.queryInPath(n, pair)
		}
	}
}

func (g *inlineGrant) pathParameter(n *node, name string) {
	if g.inputs[name] == nil {
		g.declare(g.grant, n, &beaverv1.Property{Name: name, Required: true, Schema: &beaverv1.Schema{Type: beaverv1.Type_TYPE_STRING}})
	}
}

// ownOrigin gives a path that is a whole URL an upstream of its own.
func (g *inlineGrant) ownOrigin(n *node, origin string) {
	if _, err := rest.ParseBaseURL(origin); err != nil {
		n.errorf("this URL cannot be used, since %v; write its host out in full", err)
	} else if g.inWrap["base-url"] {
		n.errorf("a path is added to the `base-url`, so it cannot be a whole URL; start it at its first `/`")
	}
	g.request.Upstream = origin
	if thing := "the upstream " + origin; g.claimed[thing] == nil {
		g.claimed[thing] = n
		g.addAPI(origin, &beaverv1.HttpUpstream{BaseUrl: literal(origin), Headers: g.api.GetHeaders(), Credentials: g.api.GetCredentials()})
	}
}

func (g *inlineGrant) checkJoin(n *node, path string) {
	switch {
	case !g.inWrap["base-url"]:
		if g.claimed["a missing base-url"] == nil {
			g.claimed["a missing base-url"] = n
			n.errorf("there is no `base-url` for this path to follow; add `base-url \"https://...\"` to the `wrap`")
		}
		return
	case path == "" || path[0] == '/' || path[0] == '?':
		return
	}
	for _, source := range g.api.GetBaseUrl().GetSources() {
		if base, err := rest.ParseBaseURL(source.GetLiteral()); err == nil && base.Path == "" {
			n.errorf("this path would run on into the host's name; start it with `/`")
			return
		}
	}
	n.warnf("no `/` is put between the base URL and this path; start it with one, unless that is meant")
}

// queryInPath reads one name=value of a path such as /search?kind=issue&q={text}.
func (g *inlineGrant) queryInPath(n *node, pair string) {
	writtenName, value, _ := strings.Cut(pair, "=")
	name, err := url.QueryUnescape(writtenName)
	parts, splitErr := route.Split(value)
	if err != nil || splitErr != nil || strings.ContainsAny(name, "{}") || strings.Contains(pair, "#") {
		n.errorf("`%.100s` is not a query parameter; write `name=value` or `name={input}`", pair)
		return
	}
	var text []*beaverv1.Expression
	for _, part := range parts {
		if part.Parameter != "" {
			g.pathParameter(n, part.Parameter)
			text = append(text, ir.Argument(part.Parameter))
			if len(parts) == 1 {
				g.alias(name, part.Parameter)
			}
		} else if decoded, err := url.QueryUnescape(part.Literal); err == nil {
			text = append(text, ir.Constant(string(rawjson.String(decoded))))
		} else {
			n.errorf("a `%%` in the query does not start an escape; write it as `%%25`")
		}
	}
	g.wireNames[name] = true
	g.request.Query = append(g.request.Query, &beaverv1.QueryParameter{Name: name, Value: ir.Concatenation(text)})
}
