//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A guardedAPI takes the issuer's tokens until they expire or are revoked.
type guardedAPI struct {
	mu      sync.Mutex
	seen    []string
	revoked string
}

func (g *guardedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	g.seen = append(g.seen, token)
	if claims, err := claimsOf(token); err != nil || claims.Scope != "read" || time.Now().Unix() >= claims.Exp || token == g.revoked {
		w.WriteHeader(http.StatusUnauthorized)
	}
	fmt.Fprintf(w, "you sent %s", token)
}

func (g *guardedAPI) latest() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.seen[len(g.seen)-1]
}

func (g *guardedAPI) revoke(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.revoked = token
}

func deployOAuthClient(t *testing.T, deploy func(string, ...string) deployment, lifetime time.Duration) (deployment, *guardedAPI, *component.Issuer) {
	issuer, api := startIssuer(t, component.IssuerOptions{TokenLifetime: lifetime}), new(guardedAPI)
	upstream := httptest.NewServer(api)
	t.Cleanup(upstream.Close)
	return deploy(fmt.Sprintf(`
		oauth2-client "sso" { token-url "%s/token"; client-id %q; client-secret literal %q; scope "read" }
		wrap x { base-url %q; auth bearer { value oauth2 "sso" }; can get thing { path "/" } }`,
		issuer.URL, issuer.ClientID, issuer.ClientSecret, upstream.URL)), api, issuer
}

func TestCallsGoOnWhenATokenExpires(t *testing.T) {
	t.Parallel()
	eachDeployment(t, func(t *testing.T, deploy func(string, ...string) deployment) {
		d, api, issuer := deployOAuthClient(t, deploy, 4*time.Second)
		callBoth := func() {
			d.a.expect(t, "get_thing", "{}", http.StatusOK, "you sent <redacted>")
			d.b.expect(t, "get_thing", "{}", http.StatusOK, "you sent <redacted>")
		}
		callBoth()
		first := api.latest()
		claims, err := claimsOf(first)
		if err != nil {
			t.Fatal(err)
		}
		for tick := time.Tick(100 * time.Millisecond); time.Now().Unix() <= claims.Exp && !t.Failed(); <-tick {
			callBoth()
		}
		if api.latest() == first {
			t.Error("the token was never renewed")
		}
		if logs := d.logs(); strings.Contains(logs, first) || strings.Contains(logs, issuer.ClientSecret) {
			t.Errorf("a credential was logged:\n%s", logs)
		}
	})
}

func TestOneMintServesManyCalls(t *testing.T) {
	t.Parallel()
	eachDeployment(t, func(t *testing.T, deploy func(string, ...string) deployment) {
		d, api, issuer := deployOAuthClient(t, deploy, time.Hour)
		// In a fleet the control plane mints, so two workers need no more tokens than one process.
		apis := []toolAPI{d.a}
		if d.a.token != "" {
			apis = append(apis, d.b)
		}
		for mints := 1; mints <= 2; mints++ {
			var calls sync.WaitGroup
			for i := range 16 {
				calls.Go(func() { apis[i%len(apis)].expect(t, "get_thing", "{}", http.StatusOK, "you sent") })
			}
			calls.Wait()
			if got := issuer.Granted("client_credentials"); got != mints {
				t.Errorf("the issuer granted %d tokens, want %d", got, mints)
			}
			api.revoke(api.latest())
		}
	})
}
