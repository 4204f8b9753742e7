package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// provider is an OAuth issuer and an MCP server in one. A refresh token works
// once, and only the latest access token works at all.
type provider struct {
	url string
	// claims is the issuer that its metadata names.
	claims             atomic.Value
	issued, refreshes  atomic.Int64
	rejects, endsGrant atomic.Bool
}

func (r *rig) provider() *provider {
	p, mux := new(provider), http.NewServeMux()
	reply := func(path string, body func(*http.Request) string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, request *http.Request) {
			text := strings.ReplaceAll(body(request), "HERE", p.url)
			if w.Header().Set("Content-Type", "application/json"); strings.Contains(text, `"error"`) {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, text)
		})
	}
	fixed := func(text string) func(*http.Request) string { return func(*http.Request) string { return text } }
	reply("/.well-known/oauth-protected-resource/mcp", fixed(`{"resource":"HERE/mcp","authorization_servers":["HERE/"],"scopes_supported":["mail"]}`))
	reply("/.well-known/oauth-authorization-server", func(*http.Request) string {
		return fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"HERE/auth","token_endpoint":"HERE/token","device_authorization_endpoint":"HERE/device",`+
			`"registration_endpoint":"HERE/register","code_challenge_methods_supported":["S256"]}`, p.claims.Load())
	})
	reply("/register", fixed(`{"client_id":"registered"}`))
	reply("/device", fixed(`{"device_code":"d","user_code":"WXYZ","verification_uri":"HERE/activate","interval":1,"expires_in":60}`))
	reply("/token", func(request *http.Request) string {
		sound := request.FormValue("device_code") == "d" || request.FormValue("code") == oauth2.S256ChallengeFromVerifier(request.FormValue("code_verifier"))
		if request.FormValue("grant_type") == "refresh_token" {
			p.refreshes.Add(1)
			sound = request.FormValue("refresh_token") == fmt.Sprint("refresh-token-", p.issued.Load()) && !p.endsGrant.Load()
		}
		if !sound || request.FormValue("resource") != p.url+"/mcp" {
			return `{"error":"invalid_grant"}`
		}
		defer p.rejects.Store(false)
		return fmt.Sprintf(`{"access_token":"access-token-%d","refresh_token":"refresh-token-%[1]d","token_type":"Bearer","expires_in":3600}`, p.issued.Add(1))
	})
	server := (&mcptest.Server{Kind: mcptest.Modern}).Offer(readTool)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, request *http.Request) {
		if p.rejects.Load() || request.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", p.issued.Load()) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server.ServeHTTP(w, request)
	})
	listening := httptest.NewServer(mux)
	r.t.Cleanup(func() { _ = listening.Config.Close() })
	p.url = listening.URL
	p.claims.Store(p.url)
	return p
}

// callbackOf is where the provider would send a browser that opened the link in the answer.
func callbackOf(answer reply) string {
	var found struct {
		URL           string
		Authorization struct{ URL string }
	}
	if err := json.Unmarshal([]byte(answer.body), &found); err != nil || found.URL+found.Authorization.URL == "" {
		panic(answer.body)
	}
	asked := must(url.Parse(found.URL + found.Authorization.URL)).Query()
	return asked.Get("redirect_uri") + "?" + url.Values{"state": {asked.Get("state")}, "code": {asked.Get("code_challenge")}}.Encode()
}

func TestAHeldCallGoesOnOnceItsOwnerHasSignedIn(t *testing.T) {
	r := newRig(t)
	p, a, b := r.provider(), r.worker("a"), r.worker("b")
	r.configure(files{
		"config.yaml":    fmt.Sprintf("mcp: {mail: {url: %q, credential: mail}}\noauth: {providers: {mail: {resource: %[1]q}}}\ndefaults: {tools: [mail/*]}", p.url+"/mcp"),
		"agents/desk.md": agentFile("user: u"), "agents/org.md": "",
	})
	desk, user, answer := r.actor(a, "default/@u/desk"), r.token("user:default/@u").GetSecret(), make(chan string)
	equal(t, desk.tools(), "mail__connect")
	go func() { answer <- desk.call("mail__connect", "{}") }()
	held := "/agents/default%2F%40u%2Fdesk/interrupts/" + r.held().GetInterrupt().GetId()
	holds(t, r.api(user, "GET", "/interrupts", "").body, `"reason":"authorization"`)
	equal(t, r.api(user, "POST", held+"/approve", "").status, 409)

	misdirected := callbackOf(r.api(user, "GET", held+"/authorization", ""))
	holds(t, r.api(user, "GET", "/connections", "").body, `{"provider":"mail","connected":false,"signing_in":true}`)
	holds(t, send("GET", misdirected+"&iss=another", "", "").body, "not from the issuer")
	holds(t, send("GET", misdirected, "", "").body, "has been used")
	holds(t, send("GET", callbackOf(r.api(user, "POST", "/connections/mail", "")), "", "").body, "default/@u is now connected")
	holds(t, <-answer, "mail is connected")
	equal(t, len(r.heldCalls()), 0)
	equal(t, desk.tools()+" "+desk.on(b).tools()+" "+r.actor(a, "default/org").tools(), "mail__read mail__read mail__connect")

	ran(t, desk.call("mail__read", "{}"))
	r.putSecret("default", "unrelated", "secret", "x") // It returns once the workers have the label too.
	r.stop()
	lacks(t, string(must(os.ReadFile(filepath.Join(r.config.Dir, datadir.Store)))), "access-token", "refresh-token")
	ran(t, desk.call("mail__read", "{}"))
	r.resume(2)
	p.rejects.Store(true)
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() { ran(t, desk.on([]worker{a, b}[i%2]).call("mail__read", "{}")) })
	}
	racers.Wait()
	equal(t, p.refreshes.Load(), 1)

	p.endsGrant.Store(true)
	p.rejects.Store(true)
	holds(t, desk.call("mail__read", "{}"), `"isError":true`)
	r.eventually("the user must sign in again", func() bool { return desk.tools() == "mail__connect" })
	equal(t, r.api(user, "DELETE", "/connections/mail", "").status, 404)
}

func TestAnAddedServersSignInGoesWithItAndAProvidersStays(t *testing.T) {
	r := newRig(t)
	p, elsewhere := r.provider(), r.mcpServer(nil)
	r.configure(files{"config.yaml": fmt.Sprintf("allow_private_urls: true\noauth: {providers: {tv: {resource: %q, flow: device}}}", p.url+"/mcp")})
	secrets := func() string { return r.api("", "GET", "/owners/default/secrets", "").body }

	p.claims.Store(p.url + "/tenant")
	holds(t, r.addServer("default", "own", p.url+"/mcp", `{"oauth":{}}`).body, "calls itself", "/tenant")
	p.claims.Store(p.url)
	added := r.addServer("default", "own", p.url+"/mcp", `{"oauth":{}}`)
	holds(t, added.body, `"connected":false`, "scope=mail", "code_challenge_method=S256")
	equal(t, send("GET", callbackOf(added), "", "").status, 200)

	holds(t, r.addServer("default", "thief", elsewhere.url, `{"oauth":{"provider":"tv"}}`).body, "go nowhere else")
	holds(t, r.addServer("default", "shared", p.url+"/mcp", `{"oauth":{"provider":"tv"}}`).body, `/activate","code":"WXYZ"`)
	r.eventually("the device flow has ended", func() bool { return strings.Count(secrets(), `"grant"`) == 2 })
	holds(t, r.addServer("default", "thief", elsewhere.url, `{"secret":{"name":"tv"}}`).body, "it is for grant")

	r.api("", "DELETE", serversOf("default")+"/own", "")
	r.api("", "DELETE", serversOf("default")+"/shared", "")
	equal(t, strings.Count(secrets(), `"grant"`), 1)
	equal(t, r.api("", "DELETE", "/connections/tv", "").status, 204)
	lacks(t, secrets(), "grant")
}

func TestOnlyARequestsCredentialCanBeAnAccount(t *testing.T) {
	r := newRig(t)
	_, err := r.tryPush(`wrap t { base-url { value account "X" }; auth none; can get x { path "/x" } }`)
	failsWith(t, err, codes.InvalidArgument, "only the `auth`")
	r.push(`wrap t { base-url "UPSTREAM"; auth bearer { value account "X" }; can get x { path "/x" } }`, public)
	r.putSecret("deployment", "X", "secret", "the deployment's")
	holds(t, r.worker("w").getX("").body, "only an agent's call has an owner")
	equal(t, r.upstreamCalls.Load(), 0)
}
