//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func startIssuer(t *testing.T, options component.IssuerOptions) *component.Issuer {
	t.Helper()
	issuer, err := component.StartIssuer(t.Context(), t.TempDir(), freeAddr(t), options)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "the issuer", issuer.Process)
	return issuer
}

// The tests of sign-in prove nothing unless the issuer is this strict.
func TestIssuerNeedsPKCEAndRotatesRefreshTokens(t *testing.T) {
	t.Parallel()
	issuer := startIssuer(t, component.IssuerOptions{})
	const redirect = "http://127.0.0.1/callback"
	response, err := http.Post(issuer.URL+"/reg", "application/json", strings.NewReader(
		`{"redirect_uris":["`+redirect+`"],"grant_types":["authorization_code","refresh_token"],"token_endpoint_auth_method":"none"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var registered struct {
		ID string `json:"client_id"`
	}
	if err := json.NewDecoder(response.Body).Decode(&registered); err != nil {
		t.Fatal(err)
	}
	config := oauth2.Config{ClientID: registered.ID, RedirectURL: redirect, Scopes: []string{"read"},
		Endpoint: oauth2.Endpoint{AuthURL: issuer.URL + "/auth", TokenURL: issuer.URL + "/token", AuthStyle: oauth2.AuthStyleInParams}}
	signIn := func(user string, options ...oauth2.AuthCodeOption) url.Values {
		callback, err := issuer.SignIn(t.Context(), config.AuthCodeURL("state", options...), user)
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := url.ParseQuery(strings.TrimPrefix(callback, redirect+"?"))
		return answer
	}

	verifier := oauth2.GenerateVerifier()
	challenge := oauth2.S256ChallengeOption(verifier)
	if answer := signIn("ada"); answer.Get("error") != "invalid_request" {
		t.Errorf("without PKCE: %v", answer)
	}
	if answer := signIn("", challenge); answer.Get("error") != "access_denied" {
		t.Errorf("declining: %v", answer)
	}
	answer := signIn("ada", challenge, oauth2.SetAuthURLParam("resource", "https://notes.example.com/mcp"))
	token, err := config.Exchange(t.Context(), answer.Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(answer, err)
	}
	refresh := func() (*oauth2.Token, error) {
		return config.TokenSource(t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
	}
	renewed, err := refresh()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := claimsOf(renewed.AccessToken); err != nil || got.Sub != "ada" || got.Aud != "https://notes.example.com/mcp" || got.Scope != "read" {
		t.Errorf("the renewed token says %+v, %v", got, err)
	}
	if _, err := refresh(); err == nil || issuer.Granted("refresh_token") != 1 {
		t.Error("a refresh token worked twice")
	}
}

type tokenClaims struct {
	Sub, Aud, Scope string
	Exp             int64
}

// claimsOf reads a JWT without checking its signature.
func claimsOf(token string) (claims tokenClaims, err error) {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	err = json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(payload))).Decode(&claims)
	return claims, err
}
