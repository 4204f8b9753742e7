package beaver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	beaver "github.com/mcp-beaver/mcp-beaver"
)

func TestGivenSecretsReplaceTheEnvironment(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer given")
	}))
	defer upstream.Close()
	t.Setenv("KEY", "from the environment")
	policy, err := beaver.Compile("vurb.yaml", fmt.Appendf(nil, `{version: "1.0", server: {name: s}, secrets: {KEY: {label: K, type: token}},
		connections: {api: {type: rest, base_url: %q, auth: {type: bearer, token: "${SECRETS.KEY}"}}},
		tools: [{name: get, description: D, execute: {connection: api, method: GET, path: /}}]}`, upstream.URL))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := beaver.NewServer(t.Context(), policy, beaver.Options{Secrets: map[string]string{}}); err == nil || !strings.Contains(err.Error(), "KEY") {
		t.Errorf("with no secret, got %v", err)
	}
	server, err := beaver.NewServer(t.Context(), policy, beaver.Options{Secrets: map[string]string{"KEY": "given"}})
	if err != nil {
		t.Fatal(err)
	}
	post := func() *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(http.MethodPost, "/api/get", strings.NewReader("{}")), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		server.ServeHTTP(reply, request)
		return reply
	}
	if got := post().Body.String(); got != `{"content":[{"type":"text","text":"true"}]}` {
		t.Errorf("got %s", got)
	}
	if server.Close(); post().Code != http.StatusNotFound {
		t.Error("a closed server still answers")
	}
}
