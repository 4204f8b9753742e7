package oauth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func newClient(t *testing.T, inBody bool, issuer http.HandlerFunc) *oauth.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		issuer(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("CLIENT_SECRET", "s3cret/+")
	return oauth.NewClient(&beaverv1.OAuthClient{
		TokenUrl: server.URL + "/token", ClientId: "me", Scopes: []string{"read", "write"}, CredentialsInBody: inBody,
		ClientSecret: &beaverv1.Value{Sources: []*beaverv1.Source{{From: &beaverv1.Source_Env{Env: "CLIENT_SECRET"}}}},
	}, secret.Providers{}, server.Client().Transport)
}

// echo issues the request as its token.
func echo(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	_ = r.ParseForm()
	fmt.Fprintf(w, `{"access_token":"%s:%s %s"}`, user, password, r.PostForm.Encode())
}

func TestBothWaysToSendTheSecret(t *testing.T) {
	for inBody, want := range map[bool]string{
		false: "me:s3cret%2F%2B grant_type=client_credentials&scope=read+write",
		true:  ": client_id=me&client_secret=s3cret%2F%2B&grant_type=client_credentials&scope=read+write",
	} {
		if token, err := newClient(t, inBody, echo).Token(t.Context(), ""); err != nil || token.Text != want {
			t.Errorf("got %q, %v; want %q", token.Text, err, want)
		}
	}
}

func TestAChangedSecretTakesEffectAtOnce(t *testing.T) {
	client := newClient(t, false, echo)
	for _, clientSecret := range []string{"first", "second"} {
		t.Setenv("CLIENT_SECRET", clientSecret)
		if token, err := client.Token(t.Context(), ""); err != nil || !strings.HasPrefix(token.Text, "me:"+clientSecret) {
			t.Errorf("got %q, %v", token.Text, err)
		}
	}
}

func TestFailuresShowNoSecret(t *testing.T) {
	for want, issuer := range map[string]http.HandlerFunc{
		"the issuer answered 401 invalid_client Basic <redacted> is not <redacted>": func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"%s is not s3cret/+"}`, r.Header.Get("Authorization"))
		},
		"the issuer answered 500": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"access_token":"leaked"}`, http.StatusInternalServerError)
		},
		"the issuer answered 307": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" {
				http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			} else {
				echo(w, r)
			}
		},
	} {
		if _, err := newClient(t, false, issuer).Token(t.Context(), ""); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
