//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// pushGuarded pushes "guarded", whose delete_x needs confirmation, and counts what reaches its upstream.
func (f *fleet) pushGuarded(t *testing.T, flags ...string) *atomic.Int64 {
	t.Helper()
	deleted := new(atomic.Int64)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"count":%d,"authorization":%q}`, deleted.Add(1), r.Header.Get("Authorization"))
	}))
	t.Cleanup(upstream.Close)
	file := filepath.Join(t.TempDir(), "guarded.mcp.kdl")
	guardfile := fmt.Sprintf(`confirm "delete_x" message="Really?"; wrap t { base-url %q; auth none; can delete x { path "/x/{id}" } }`, upstream.URL)
	if err := os.WriteFile(file, []byte(guardfile), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, f.beaverctl(t, append([]string{"push", file}, flags...)...))
	return deleted
}

func mustAsk[T any](t *testing.T, d driver, command args) T {
	t.Helper()
	answer, err := ask[T](d, command)
	if err != nil {
		t.Fatalf("%v: %v", command["do"], err)
	}
	return *answer
}

// confirmSome has the person decline once, then accept as often as there are workers.
func confirmSome(t *testing.T, d driver, deleted *atomic.Int64) {
	t.Helper()
	before := deleted.Load()
	if _, err := tryCall[struct{}](t.Context(), d, "delete_x", args{"id": "7"}); err == nil || !strings.Contains(err.Error(), "did not confirm") {
		t.Errorf("declining gave %v", err)
	}
	if asked := mustAsk[[]string](t, d, args{"do": "answer", "action": "accept"}); len(asked) != 1 || !strings.Contains(asked[0], `"id": "7"`) {
		t.Errorf("the person was asked %q", asked)
	}
	for range 3 {
		if seen := call[struct{ Authorization string }](t, d, "delete_x", args{"id": "7"}); seen.Authorization != "" {
			t.Error("the caller's token went upstream")
		}
	}
	if ran := deleted.Load() - before; ran != 3 {
		t.Errorf("%d calls ran, want 3", ran)
	}
}

func TestTypeScriptClientsConfirmThroughRoundRobinUntilRevoked(t *testing.T) {
	t.Parallel()
	fleet := startFleetOf(t, 3)
	deleted := fleet.pushGuarded(t)
	var token struct{ ID, Secret string }
	if err := json.Unmarshal([]byte(run(t, fleet.beaverctl(t, "token", "create", "e2e", "--subject", "server:guarded", "--json"))), &token); err != nil {
		t.Fatal(err)
	}
	server := pushedServer{"guarded", token.Secret}
	streamable, sse := server.at(fleet.balancer), target{URL: "http://" + fleet.balancer + "/servers/guarded/sse", Token: token.Secret, SSE: true}

	for name, test := range map[string]struct {
		client client
		to     target
	}{
		"v1 sse": {legacyClients[1], sse}, "v2 sse": {legacyClients[2], sse},
		"v1 streamable": {legacyClients[1], streamable}, "v2 modern": {modernClients[1], streamable},
	} {
		t.Run(name, func(t *testing.T) { confirmSome(t, test.client.connect(t, test.to).(driver), deleted) })
	}

	// There is no wait: the command returns once every worker has the revocation.
	run(t, fleet.beaverctl(t, "token", "revoke", token.ID))
	for _, w := range fleet.workers {
		response, err := httpClient(token.Secret).Post(server.at(w.addr).URL, "application/json", strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
			t.Errorf("worker %s answered %s", w.addr, response.Status)
		}
	}
}

func TestAStockClientSignsInThroughARealIssuer(t *testing.T) {
	t.Parallel()
	issuer, fleet := startIssuer(t, component.IssuerOptions{}), startFleetOf(t, 3)
	deleted := fleet.pushGuarded(t, "--issuer", issuer.URL, "--scope", "write")

	for _, route := range []string{"sse", "mcp"} {
		t.Run(route, func(t *testing.T) {
			d, to := startDriver(t), target{URL: "http://" + fleet.balancer + "/servers/guarded/" + route, SSE: route == "sse", SignedIn: true}
			callback, err := issuer.SignIn(t.Context(), mustAsk[string](t, d, args{"do": "beginSignIn", "target": to}), "ada")
			_, query, _ := strings.Cut(callback, "?")
			answer, _ := url.ParseQuery(query)
			if err != nil || !answer.Has("code") {
				t.Fatalf("signing in gave %q, %v", callback, err)
			}
			mustAsk[any](t, d, args{"do": "finishSignIn", "code": answer.Get("code")})
			mustAsk[string](t, d, args{"do": "connect", "generation": 1, "target": to})
			confirmSome(t, d, deleted)
		})
	}
	eventually(t, func() error {
		if audit := run(t, fleet.beaverctl(t, "audit", "--actor", "oidc:ada", "--decision", "ok")); strings.Count(audit, "delete_x") != 6 {
			return fmt.Errorf("the audit has:\n%s", audit)
		}
		return nil
	})
}
