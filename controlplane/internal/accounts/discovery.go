package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// issuer is what a sign-in needs to know of an authorization server (RFC 8414).
type issuer struct {
	Issuer        string   `json:"issuer"`
	Authorization string   `json:"authorization_endpoint"`
	Token         string   `json:"token_endpoint"`
	Device        string   `json:"device_authorization_endpoint"`
	Registration  string   `json:"registration_endpoint"`
	Challenges    []string `json:"code_challenge_methods_supported"`
	AuthMethods   []string `json:"token_endpoint_auth_methods_supported"`
	Scopes        []string `json:"scopes_supported"`
	NamesItself   bool     `json:"authorization_response_iss_parameter_supported"`
}

// resource is what a protected server says of itself (RFC 9728).
type resource struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// discover fills in whatever a provider leaves out.
func discover(ctx context.Context, client *http.Client, p *beaverv1.Provider) (issuer, resource, error) {
	protected := resource{Resource: p.GetResource(), Issuers: []string{p.GetIssuer()}}
	if p.GetTokenEndpoint() != "" && p.GetClientId() != nil {
		return issuer{
			Issuer: p.GetIssuer(), Authorization: p.GetAuthorizationEndpoint(), Token: p.GetTokenEndpoint(),
			Device: cmp.Or(p.GetDeviceAuthorizationEndpoint(), p.GetAuthorizationEndpoint()),
		}, protected, nil
	}
	if p.GetIssuer() == "" {
		var err error
		if protected, err = discoverResource(ctx, client, p.GetResource()); err != nil {
			return issuer{}, protected, err
		}
	}
	found, err := discoverIssuer(ctx, client, protected.Issuers[0])
	if err == nil && !p.GetDeviceFlow() && !slices.Contains(found.Challenges, "S256") {
		err = errors.New("the issuer does not offer PKCE with S256")
	}
	found.Authorization, found.Token = cmp.Or(p.GetAuthorizationEndpoint(), found.Authorization), cmp.Or(p.GetTokenEndpoint(), found.Token)
	found.Device = cmp.Or(p.GetDeviceAuthorizationEndpoint(), found.Device)
	return found, protected, err
}

func discoverResource(ctx context.Context, client *http.Client, address string) (found resource, _ error) {
	origin, path, err := split(address)
	if err != nil {
		return found, err
	}
	challenge := challengeOf(ctx, client, address)
	const wellKnown = "/.well-known/oauth-protected-resource"
	if fetchFirst(ctx, client, &found, challenge["resource_metadata"], origin+wellKnown+path, origin+wellKnown) != nil || len(found.Issuers) == 0 {
		found = resource{Resource: origin + path, Issuers: []string{origin}} // Older servers are their own issuers.
	}
	// Or a server could ask for, and be sent, tokens that are good at another.
	if _, claimed, _ := split(found.Resource); !agent.SameOrigin(found.Resource, address) || !strings.HasPrefix(path+"/", claimed+"/") {
		return found, fmt.Errorf("the server's metadata is for another resource, %.200q", found.Resource)
	}
	if scopes := strings.Fields(challenge["scope"]); len(scopes) > 0 {
		found.Scopes = scopes
	}
	return found, refuseDowngrade(address, challenge["resource_metadata"], found.Issuers[0])
}

// challengeOf returns what a server says to a request that has no token.
func challengeOf(ctx context.Context, client *http.Client, address string) map[string]string {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // The usual places are tried next.
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return challenge.Params
		}
	}
	return nil
}

func discoverIssuer(ctx context.Context, client *http.Client, name string) (found issuer, _ error) {
	origin, path, err := split(name)
	if err == nil {
		err = fetchFirst(ctx, client, &found, origin+"/.well-known/oauth-authorization-server"+path,
			origin+"/.well-known/openid-configuration"+path, origin+path+"/.well-known/openid-configuration")
	}
	switch bare := func(issuer string) bool { return issuer == origin || issuer == origin+"/" }; {
	case err != nil:
		return found, fmt.Errorf("the issuer %.200q has no metadata: %w", name, err)
	case found.Issuer != name && (!bare(found.Issuer) || !bare(name)):
		return found, fmt.Errorf("the issuer %.200q calls itself %.200q", name, found.Issuer)
	}
	return found, refuseDowngrade(name, found.Authorization, found.Token, found.Device, found.Registration)
}

// refuseDowngrade keeps a sign-in that began over https from going on without it.
func refuseDowngrade(from string, named ...string) error {
	isSecure := func(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https://") }
	for _, address := range named {
		if address != "" && isSecure(from) && !isSecure(address) {
			return fmt.Errorf("%.200q leads to %.200q, which does not use https", from, address)
		}
	}
	return nil
}

func split(address string) (origin, path string, _ error) {
	parsed, err := mcpclient.ParseURL(address)
	if err != nil {
		return "", "", err
	}
	return parsed.Scheme + "://" + parsed.Host, strings.TrimSuffix(parsed.EscapedPath(), "/"), nil
}

// fetchFirst decodes the first of the documents that can be read.
func fetchFirst[T any](ctx context.Context, client *http.Client, into *T, addresses ...string) (err error) {
	for _, address := range addresses {
		var document T
		if err = oauth.FetchDocument(ctx, client, address, &document); err == nil {
			*into = document
			return nil
		}
	}
	return explain(err)
}

// register makes a client for one sign-in (RFC 7591). A shared one would leave
// every owner stuck once its issuer had forgotten it.
func register(ctx context.Context, client *http.Client, at issuer, redirect string, device bool, grant *beaverv1.StoredGrant) error {
	if at.Registration == "" {
		return errors.New("the issuer registers no clients, so it needs a client_id")
	}
	wanted := &oauthex.ClientRegistrationMetadata{
		ClientName: "mcp-beaver", ApplicationType: "web", RedirectURIs: []string{redirect},
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: "client_secret_basic",
	}
	if strings.HasPrefix(redirect, "http:") {
		wanted.ApplicationType = "native"
	}
	if device {
		wanted.GrantTypes = append(wanted.GrantTypes, "urn:ietf:params:oauth:grant-type:device_code")
	}
	for _, method := range []string{"client_secret_post", "none"} {
		if slices.Contains(at.AuthMethods, method) {
			wanted.TokenEndpointAuthMethod = method
		}
	}
	made, err := oauthex.RegisterClient(ctx, at.Registration, wanted, client)
	if refusal, said := errors.AsType[*oauthex.ClientRegistrationError](err); said {
		return fmt.Errorf("the issuer refused to register a client: %.300s", refusal.Error())
	} else if err != nil { // Its words may quote an answer that has a secret in it.
		return errors.New("the issuer did not register a client")
	}
	grant.ClientId, grant.ClientSecret = made.ClientID, made.ClientSecret
	grant.BasicAuth = made.ClientSecret != "" && cmp.Or(made.TokenEndpointAuthMethod, wanted.TokenEndpointAuthMethod) == "client_secret_basic"
	return nil
}
