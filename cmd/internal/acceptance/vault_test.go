package acceptance

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const usesVault = `wrap t { base-url "UPSTREAM"; auth bearer { value vault "KEY" }; can get x { path "/x" } }`

// sent returns the credential with which the worker calls upstream, or its error.
func (r *rig) sent(w worker) string {
	if got := w.getX(""); got.status != http.StatusOK {
		return got.body
	}
	return r.authorization.Load().(string)
}

func TestAChangedSecretReachesWorkersWithNoPush(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.putSecret("acme", "KEY", "secret", "another-owners")
	holds(t, r.push(usesVault, public).GetNotes(), "vault put KEY")
	holds(t, r.sent(w), "vault secret KEY")

	for _, purpose := range []string{"secret", "header", "api_key"} {
		r.putSecret("deployment", "KEY", purpose, "for-"+purpose)
		equal(t, r.sent(w), "Bearer for-"+purpose)
	}
	for _, purpose := range []string{"client_secret", "signing_secret"} {
		r.putSecret("deployment", "KEY", purpose, "for-"+purpose)
		holds(t, r.sent(w), "no such secret")
	}
	r.putSecret("deployment", "KEY", "secret", "the-last-one")
	must(r.admin.RemoveSecret(t.Context(), &beaverv1.RemoveSecretRequest{Owner: "deployment", Name: "KEY"}))
	holds(t, r.sent(w), "no such secret")
}

// synced is all that a new worker is sent.
func (r *rig) synced() string {
	ctx, leave := context.WithCancel(r.t.Context())
	defer leave()
	stream := must(beaverv1.NewSyncServiceClient(r.dial("worker.token")).Sync(ctx))
	equal(r.t, stream.Send(&beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Hello{Hello: &beaverv1.SyncHello{Name: "probe"}}}), nil)
	return must(stream.Recv()).String()
}

func TestNoCredentialIsStoredOrShownInTheClear(t *testing.T) {
	r := newRig(t)
	r.putSecret("deployment", "KEY", "secret", "planted-used")
	r.putSecret("deployment", "UNUSED", "secret", "planted-unused")
	r.push(usesVault)
	r.push(strings.Replace(usesVault, `vault "KEY"`, `literal "planted-literal"`, 1))
	token := r.token("server:s").GetSecret()

	ctx := t.Context()
	shown := fmt.Sprint(
		must(r.admin.GetServer(ctx, &beaverv1.GetServerRequest{Name: "s"})),
		must(r.admin.DiffRevisions(ctx, &beaverv1.DiffRevisionsRequest{Name: "s"})),
		must(r.admin.ListSecrets(ctx, &beaverv1.ListSecretsRequest{Owner: "deployment"})),
		must(r.admin.ListTokens(ctx, nil)), r.audit(nil))
	for _, file := range must(os.ReadDir(r.config.Dir)) {
		shown += string(must(os.ReadFile(filepath.Join(r.config.Dir, file.Name()))))
		equal(t, must(file.Info()).Mode().Perm(), 0o600)
	}
	equal(t, strings.Contains(shown, "planted") || strings.Contains(shown, token), false)

	synced := r.synced()
	holds(t, synced, "planted-used")
	equal(t, strings.Contains(synced, "planted-unused") || strings.Contains(synced, token), false)
}

func TestSecretsOverHTTPBelongToTheirOwner(t *testing.T) {
	r := newRig(t)
	token, url := r.token("user:acme/@ops1").GetSecret(), "http://"+r.httpAddr+"/v1/owners/acme%2F%40ops1/secrets"
	equal(t, send("PUT", url+"/CRM", token, `{"value":"v","purpose":"header"}`).status, 204)
	holds(t, send("PUT", url+"/CRM", token, `{"value":"v"}`).body, `"type":"invalid_request"`, "purpose")
	holds(t, send("GET", url, token, "").body, `"CRM"`, `"header"`)
	equal(t, len(must(r.admin.ListSecrets(t.Context(), &beaverv1.ListSecretsRequest{Owner: "acme"})).GetSecrets()), 0)
	equal(t, send("GET", strings.Replace(url, "ops1", "ops2", 1), token, "").status, 404)
	equal(t, send("DELETE", url+"/CRM", token, "").status, 204)
	equal(t, send("DELETE", url+"/CRM", token, "").status, 204)
}

func TestRotationFreesTheStoreOfTheOldKey(t *testing.T) {
	r := newRig(t)
	r.putSecret("deployment", "KEY", "secret", "kept-throughout")
	r.push(usesVault, public)
	keyFile := filepath.Join(r.config.Dir, "vault.key")
	first := string(must(os.ReadFile(keyFile)))
	must(r.admin.RotateVaultKey(t.Context(), nil))
	second, rest, _ := strings.Cut(string(must(os.ReadFile(keyFile))), "\n")
	equal(t, rest, first)
	r.stop()

	r.config.VaultKeys = first
	_, err := controlplane.Open(r.config)
	holds(t, err, "BEAVER_VAULT_KEY", "not among these")

	// Given keys rotate at a start.
	third := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{3}, 32))
	r.config.VaultKeys = third + ", " + second
	equal(t, must(controlplane.Open(r.config)).Close(), nil)
	r.config.VaultKeys = third
	r.resume(0)
	equal(t, r.sent(r.worker("w")), "Bearer kept-throughout")
	_, err = r.admin.RotateVaultKey(t.Context(), nil)
	failsWith(t, err, codes.FailedPrecondition, "BEAVER_VAULT_KEY")
}

func TestTheControlPlaneMintsOnceForTheFleet(t *testing.T) {
	r := newRig(t)
	var mints atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := request.BasicAuth(); secret == "planted-client-secret" {
			fmt.Fprintf(w, `{"access_token":"access-%d","token_type":"Bearer","expires_in":3600}`, mints.Add(1))
		} else if request.Header.Get("Authorization") != "Bearer access-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	all := r.workers(2)
	r.putSecret("deployment", "CLIENT", "secret", "planted-client-secret")
	r.push(fmt.Sprintf(`oauth2-client "c" { token-url "%s/token"; client-id "id"; client-secret vault "CLIENT" }
		wrap t { base-url %[1]q; auth bearer { value oauth2 "c" }; can get x { path "/x" } }`, api.URL), public)

	// The first token is turned down, so the fleet needs exactly two.
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() { equal(t, all[i%2].getX("").status, 200) })
	}
	calls.Wait()
	equal(t, mints.Load(), 2)
	equal(t, strings.Contains(r.synced(), "planted"), false)

	_, err := beaverv1.NewBrokerServiceClient(r.dial("worker.token")).MintToken(t.Context(), &beaverv1.MintTokenRequest{
		Server: "s", Client: &beaverv1.OAuthClient{Name: "c", TokenUrl: r.upstream, ClientId: "id",
			ClientSecret: &beaverv1.Value{Sources: []*beaverv1.Source{{From: &beaverv1.Source_Vault{Vault: "CLIENT"}}}}},
	})
	failsWith(t, err, codes.FailedPrecondition, "no revision in use")

	r.stop()
	equal(t, all[0].getX("").status, 200)
}
