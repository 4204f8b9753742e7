package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Source is where a process gets one client's tokens: a Client where it mints
// them itself, and a Keeper where it is given them.
type Source interface {
	Token(ctx context.Context, rejected string) (Token, error)
}

// Client mints tokens with the client-credentials grant.
type Client struct {
	spec      *beaverv1.OAuthClient
	providers secret.Providers
	http      *http.Client

	mu     sync.Mutex
	secret string
	keeper *Keeper
}

// NewClient reads no secret and opens no connection.
func NewClient(spec *beaverv1.OAuthClient, providers secret.Providers, transport http.RoundTripper) *Client {
	return &Client{spec: spec, providers: providers, http: &http.Client{
		Transport: transport,
		// The secret must not follow a redirect.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Token implements Source. A changed client secret takes effect at once.
func (c *Client) Token(ctx context.Context, rejected string) (Token, error) {
	clientSecret, err := c.providers.Resolve(ctx, c.spec.GetClientSecret())
	if err != nil {
		return Token{}, fmt.Errorf("its secret cannot be read: %w", err)
	}
	c.mu.Lock()
	if c.keeper == nil || c.secret != clientSecret.Text {
		c.secret = clientSecret.Text
		c.keeper = NewKeeper(func(ctx context.Context, _ string) (Token, error) { return c.mint(ctx, clientSecret.Text) })
	}
	keeper := c.keeper
	c.mu.Unlock()
	return keeper.Token(ctx, rejected)
}

func (c *Client) mint(ctx context.Context, clientSecret string) (Token, error) {
	config := clientcredentials.Config{
		ClientID:     c.spec.GetClientId(),
		ClientSecret: clientSecret,
		TokenURL:     c.spec.GetTokenUrl(),
		Scopes:       c.spec.GetScopes(),
		AuthStyle:    oauth2.AuthStyleInHeader,
	}
	if c.spec.GetCredentialsInBody() {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if err != nil {
		var secrets secret.Set
		basic := http.Request{Header: http.Header{}}
		basic.SetBasicAuth(url.QueryEscape(config.ClientID), url.QueryEscape(clientSecret))
		secrets.AddForErrors(clientSecret, strings.TrimPrefix(basic.Header.Get("Authorization"), "Basic "))
		return Token{}, errors.New(secrets.MaskError(Explain(err), 300))
	}
	return Token{Text: token.AccessToken, Expires: token.Expiry}, nil
}

// Explain leaves out the issuer's raw body, which could hold a token.
func Explain(err error) string {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return strings.TrimSpace(fmt.Sprintf("the issuer answered %d %s %s", refusal.Response.StatusCode, refusal.ErrorCode, refusal.ErrorDescription))
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "the issuer cannot be reached: " + failed.Err.Error()
	}
	return err.Error()
}
