package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// In these scripts, $MCP is a server with no tools yet, and $REGISTRY lists it.
func TestProxyScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/proxy",
		Setup: func(env *testscript.Env) error {
			upstream := &mcptest.Server{Kind: mcptest.Legacy}
			server := httptest.NewServer(neighbourhood(env.WorkDir, upstream))
			env.Defer(server.Close)
			env.Values["upstream"] = upstream
			env.Setenv("MCP", server.URL+"/mcp")
			env.Setenv("REGISTRY", server.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"freeaddr": freeAddr, "post": post, "await": await, "offer": offer, "expand": expand,
		},
	})
}

// neighbourhood serves MCP at /mcp, and at /locked for the token "open-sesame". The
// registry's answers are the files in dir, with ORIGIN for its own address.
func neighbourhood(dir string, upstream http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, isEntry := strings.CutPrefix(r.URL.EscapedPath(), "/v0/servers/")
		file := "page" + r.URL.Query().Get("cursor")
		switch path := r.URL.Path; {
		case path == "/mcp", path == "/locked" && r.Header.Get("Authorization") == "Bearer open-sesame":
			upstream.ServeHTTP(w, r)
			return
		case path == "/locked":
			http.Error(w, "no entry for "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		case path == "/token":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"open-sesame","token_type":"Bearer"}`)
			return
		case isEntry:
			file = url.PathEscape(strings.TrimSuffix(strings.TrimPrefix(name, "com.example%2F"), "/versions/latest"))
		case path != "/v0/servers":
			file = "nothing"
		}
		content, err := os.ReadFile(dir + "/" + file + ".json")
		if err != nil {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, strings.ReplaceAll(string(content), "ORIGIN", "http://"+r.Host))
	}
}

// offer FILE makes each of the file's lines one of the server's tools.
func offer(ts *testscript.TestScript, _ bool, args []string) {
	ts.Value("upstream").(*mcptest.Server).Offer(strings.Split(strings.TrimSpace(ts.ReadFile(args[0])), "\n")...)
}

// expand FILE fills in the variables in a file.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}
