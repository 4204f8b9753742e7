package mcp

import (
	"context"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

type resource struct {
	URI         string              `json:"uri,omitzero"`
	URITemplate string              `json:"uriTemplate,omitzero"`
	Name        string              `json:"name"`
	Title       string              `json:"title,omitzero"`
	Description string              `json:"description,omitzero"`
	MimeType    string              `json:"mimeType"`
	Annotations resourceAnnotations `json:"annotations,omitempty"`
}

type resourceAnnotations struct {
	Audience []string `json:"audience,omitempty"`
	Priority *float64 `json:"priority,omitzero"`
}

type resourceContent struct {
	URI      string `json:"uri"`
	MimeType string `json:"mimeType"`
	Text     string `json:"text"`
	Meta     struct {
		UI sandbox `json:"ui,omitempty"`
	} `json:"_meta,omitempty"`
}

// sandbox tells a host what an MCP App's widget needs.
type sandbox struct {
	CSP struct {
		Connect  []string `json:"connectDomains,omitempty"`
		Resource []string `json:"resourceDomains,omitempty"`
		Frame    []string `json:"frameDomains,omitempty"`
		BaseURI  []string `json:"baseUriDomains,omitempty"`
	} `json:"csp,omitempty"`
	Permissions   map[string]struct{} `json:"permissions,omitempty"`
	Domain        string              `json:"domain,omitzero"`
	PrefersBorder *bool               `json:"prefersBorder,omitzero"`
}

func (e *Endpoint) listResources() {
	var list struct {
		Resources []resource `json:"resources"`
	}
	var templates struct {
		Templates []resource `json:"resourceTemplates"`
	}
	e.contents, e.computed = map[string]members{}, computedResources(e.Policy.GetResources())
	for _, r := range e.Policy.GetResources() {
		listed := resource{
			Name: r.GetName(), Title: r.GetTitle(), Description: r.GetDescription(), MimeType: r.GetMimeType(),
			Annotations: resourceAnnotations{r.GetAudience(), r.Priority},
		}
		if r.GetTemplate() {
			listed.URITemplate = r.GetUri()
			templates.Templates = append(templates.Templates, listed)
			continue
		}
		listed.URI = r.GetUri()
		if list.Resources = append(list.Resources, listed); r.GetReader() != "" {
			continue
		}
		content := resourceContent{URI: r.GetUri(), MimeType: r.GetMimeType(), Text: r.GetText()}
		if app := r.GetApp(); app != nil {
			content.Meta.UI, e.hasApps = sandboxOf(app), true
		}
		e.contents[r.GetUri()] = membersOf(struct {
			Contents []resourceContent `json:"contents"`
		}{[]resourceContent{content}})
	}
	e.resources, e.resourceTemplates = membersOf(list), membersOf(templates)
}

func sandboxOf(app *beaverv1.App) sandbox {
	s := sandbox{Permissions: map[string]struct{}{}, Domain: app.GetDomain(), PrefersBorder: app.PrefersBorder}
	s.CSP.Connect, s.CSP.Resource = app.GetConnectDomains(), app.GetResourceDomains()
	s.CSP.Frame, s.CSP.BaseURI = app.GetFrameDomains(), app.GetBaseUriDomains()
	for _, permission := range app.GetPermissions() {
		s.Permissions[permission] = struct{}{}
	}
	return s
}

func readResource(ctx context.Context, p *peer, uri string) response {
	if content, ok := p.endpoint.contents[uri]; ok {
		return response{result: content, cacheable: true}
	}
	for _, r := range p.endpoint.computed {
		if variables, ok := r.match(uri); ok {
			return r.read(ctx, p, uri, variables)
		}
	}
	return noResource(p, uri)
}

func noResource(p *peer, uri string) response {
	code := codeLegacyNoResource
	if p.modern {
		code = codeInvalidParams
	}
	missing := failure(code, "there is no resource %.200q", uri)
	missing.err.Data = encode(struct {
		URI string `json:"uri"`
	}{uri})
	return missing
}
