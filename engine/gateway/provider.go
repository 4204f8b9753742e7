package gateway

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ownParameters are those that the flow sets itself, or that would replace them.
var ownParameters = strings.Fields("state scope redirect_uri client_id client_secret response_type response_mode " +
	"code_challenge code_challenge_method resource request request_uri")

func (v value) provider() *beaverv1.Provider {
	p := &beaverv1.Provider{Name: v.Name}
	if !agent.IsSecretName(v.Name) || strings.Contains(v.Name, ".") {
		v.KeyErrorf("this cannot name a provider; use letters, digits, '_' and '-'")
	}
	v.read(fields{
		"issuer":                        func(v value) { p.Issuer = v.endpoint() },
		"authorization_endpoint":        func(v value) { p.AuthorizationEndpoint = v.endpoint() },
		"token_endpoint":                func(v value) { p.TokenEndpoint = v.endpoint() },
		"device_authorization_endpoint": func(v value) { p.DeviceAuthorizationEndpoint = v.endpoint() },
		"resource": func(v value) {
			p.Resource = v.text()
			if _, err := mcpclient.ParseURL(p.GetResource()); err != nil {
				v.Errorf("this URL cannot be used: %v", err)
			}
		},
		"client_id":     func(v value) { p.ClientId = v.template("") },
		"client_secret": func(v value) { p.ClientSecret = v.template("client_secret") },
		"client_auth":   func(v value) { p.BasicAuth = v.choice("post", "basic") == "basic" },
		"scopes":        func(v value) { p.Scopes = v.texts() },
		"flow":          func(v value) { p.DeviceFlow = v.choice("browser", "device") == "device" },
		"authorization_params": func(v value) {
			for _, member := range v.members() {
				if slices.Contains(ownParameters, strings.ToLower(member.Name)) {
					member.KeyErrorf("the sign-in sets `%s` itself; remove it", member.Name)
				}
				p.Parameters = append(p.Parameters, &beaverv1.AuthorizationParameter{Name: member.Name, Value: member.text()})
			}
		},
	})
	starts := v.has("authorization_endpoint") || p.GetDeviceFlow() && v.has("device_authorization_endpoint")
	switch {
	case v.has("client_secret") && !v.has("client_id"):
		v.KeyErrorf("`client_secret` needs `client_id`")
	case v.has("token_endpoint") != starts:
		v.KeyErrorf("`authorization_endpoint` and `token_endpoint` go together; give both, or neither")
	case starts && !v.has("client_id") && !v.has("issuer"):
		v.KeyErrorf("without an `issuer` no client can be registered; add `client_id`")
	case !starts && !v.has("issuer") && !v.has("resource"):
		v.KeyErrorf("a provider needs `issuer`, `resource`, or its two endpoints")
	}
	return p
}

func (v value) endpoint() string {
	text := v.text()
	if token.CheckIssuerURL(text) != nil {
		v.Errorf("this must be an https URL, or an http one on loopback")
	}
	return text
}
