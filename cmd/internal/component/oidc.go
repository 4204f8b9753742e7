package component

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

// DefaultAudience is the audience of a token for which no resource was named.
const DefaultAudience = "https://api.example.com"

var issuerFolder = NpmFolder("cmd/internal/component/oidc")

// IssuerOptions configure StartIssuer.
type IssuerOptions struct {
	// TokenLifetime is for access tokens, in whole seconds. It defaults to an hour.
	TokenLifetime time.Duration
	// Scopes default to "read" and "write". A sign-in must ask for one, or for "openid".
	Scopes []string
	// RedirectURIs let the issuer's own client use the code flow.
	RedirectURIs []string
}

// An Issuer is a running oidc-provider. Its access tokens are RS256 JWTs whose
// audience is the resource that was asked for. Anyone may register a client. The
// code flow needs PKCE, and a refresh token works once: reuse revokes the grant.
//
// It serves /auth, /token, /token/revocation, /reg, /jwks and discovery.
type Issuer struct {
	*Process
	URL string
	// A confidential client that is registered from the start.
	ClientID, ClientSecret string
}

// StartIssuer runs a new issuer on addr, with its log in dir.
func StartIssuer(ctx context.Context, dir, addr string, options IssuerOptions) (*Issuer, error) {
	folder, err := issuerFolder()
	if err != nil {
		return nil, err
	}
	issuer := &Issuer{URL: "http://" + addr, ClientID: "beaver", ClientSecret: rand.Text()}
	cmd := Node.Command(ctx, filepath.Join(folder, "issuer.js"), issuer.settings(options))
	issuer.Process, err = Start(ctx, cmd, filepath.Join(dir, "issuer.log"), Answers(issuer.URL+"/.well-known/openid-configuration"))
	if err != nil {
		return nil, err
	}
	return issuer, nil
}

func (i *Issuer) settings(options IssuerOptions) string {
	type client struct {
		ID            string   `json:"client_id"`
		Secret        string   `json:"client_secret"`
		GrantTypes    []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
		RedirectURIs  []string `json:"redirect_uris"`
	}
	own := client{i.ClientID, i.ClientSecret, []string{"client_credentials"}, []string{}, []string{}}
	if len(options.RedirectURIs) > 0 {
		own.GrantTypes = append(own.GrantTypes, "authorization_code", "refresh_token")
		own.ResponseTypes, own.RedirectURIs = []string{"code"}, options.RedirectURIs
	}
	if options.Scopes == nil {
		options.Scopes = []string{"read", "write"}
	}
	settings, _ := json.Marshal(struct { // Strings and numbers always encode.
		URL             string   `json:"url"`
		TokenSeconds    int      `json:"tokenSeconds"`
		Scopes          []string `json:"scopes"`
		DefaultResource string   `json:"defaultResource"`
		Clients         []client `json:"clients"`
	}{i.URL, int(cmp.Or(options.TokenLifetime, time.Hour).Seconds()), options.Scopes, DefaultAudience, []client{own}})
	return string(settings)
}

// Granted counts the tokens issued so far for a grant type, such as "refresh_token".
func (i *Issuer) Granted(grantType string) int {
	return strings.Count(i.Log(), "granted "+grantType+"\n")
}

// SignIn opens a sign-in link and consents as user, or declines if user is empty.
// It returns the URL to which the issuer then sends the browser, unvisited.
//
// In a real browser, fill input[name=login] and press #allow or #deny.
func (i *Issuer) SignIn(ctx context.Context, link, user string) (callback string, err error) {
	jar, _ := cookiejar.New(nil) // It never fails.
	browser := http.Client{Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		atIssuer := func(r *http.Request) bool { return "http://"+r.URL.Host == i.URL }
		if atIssuer(via[len(via)-1]) && !atIssuer(next) {
			callback = next.URL.String()
			return http.ErrUseLastResponse
		}
		return nil
	}}
	visit := func(method, page, form string) (landedOn string, err error) {
		req, err := http.NewRequestWithContext(ctx, method, page, strings.NewReader(form))
		if err != nil {
			return "", err
		}
		resp, err := browser.Do(req)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		if body, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusBadRequest {
			return "", fmt.Errorf("%s answered %s: %s", resp.Request.URL.Path, resp.Status, body)
		}
		return resp.Request.URL.String(), nil
	}
	page, err := visit(http.MethodGet, link, "")
	if err == nil && callback == "" {
		_, err = visit(http.MethodPost, page, url.Values{"login": {user}}.Encode())
	}
	if err == nil && callback == "" {
		err = fmt.Errorf("the issuer did not send the browser back from %s", page)
	}
	return callback, err
}
