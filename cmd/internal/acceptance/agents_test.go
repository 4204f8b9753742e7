package acceptance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const noAuth = `{"none":{}}`

func TestAnAgentSeesOnlyWhatItListsUnderTheNearestServer(t *testing.T) {
	r := newRig(t)
	configured, orgs, users, w := r.mcpServer(nil), r.mcpServer(nil), r.mcpServer(nil), r.worker("w")
	long := strings.Repeat("x", 70)
	configured.Offer(readTool, writeTool, mcptest.Tool("drop_all"), mcptest.Tool(long+"a"), mcptest.Tool(long+"b"))
	r.configure(files{
		"config.yaml": fmt.Sprintf("org: acme\nallow_private_urls: true\norgs: {initech: {mcp: [theirs]}}\n"+
			"mcp: {t: {url: %q, except: [drop_*], prefix: tr}, theirs: {url: %[1]q}, gone: {url: '${UNSET_FOR_THE_TEST}'}}", configured.url),
		"agents/desk.md": agentFile("user: ops1", "tools: [t/*, servers/*, gone/*, theirs/*, s/get_*]") + "Be brief.",
		"agents/none.md": "",
	})
	desk := r.actor(w, "acme/@ops1/desk")

	tools := strings.Fields(desk.tools())
	equal(t, fmt.Sprint(len(tools), tools[:2], len(tools[2]), tools[2] != tools[3]), "4 [tr__read tr__write] 64 true")
	equal(t, r.actor(w, "acme/none").tools(), "")
	holds(t, desk.rpc("initialize", "{}"), `"instructions":"Be brief."`, `"listChanged":true`)
	for _, hidden := range []string{"tr__drop_all", "theirs__read", "t__read"} {
		equal(t, strings.ReplaceAll(desk.call(hidden, "{}"), hidden, "tr__nothing"), desk.call("tr__nothing", "{}"))
		equal(t, send("POST", desk.endpoint()+"/api/"+hidden, desk.token, "{}").status, 404)
	}
	holds(t, desk.call("gone__read", "{}"), "gone is down")
	r.eventually("the worker has reported", func() bool { return strings.Contains(fmt.Sprint(r.agent("@ops1/desk")), "UNSET_FOR_THE_TEST is unset") })
	equal(t, fmt.Sprint(r.agent("@ops1/desk").GetMissing()), "[servers/* gone/* theirs/* s/get_*]")

	r.push(grants("/x"))
	equal(t, r.addServer("acme", "t", orgs.url, noAuth).status, 201)
	equal(t, desk.tools(), "s__get_x t__read t__write")
	ran(t, desk.call("s__get_x", "{}"))
	ran(t, desk.call("t__read", "{}"))
	holds(t, r.addServer("acme/@ops1", "t", users.url, noAuth).body, `"server":"t","connected":true`)
	equal(t, r.addServer("acme/@ops1", "t", users.url, noAuth).status, 409)
	equal(t, send("POST", desk.endpoint()+"/api/t__read", desk.token, "{}").status, 200)
	equal(t, fmt.Sprint(configured.calls(), orgs.calls(), users.calls()), "0 1 1")

	r.stop()
	r.resume(1)
	holds(t, r.api("", "GET", serversOf("acme/@ops1"), "").body, `{"servers":[{"owner":"acme/@ops1","name":"t","source":"runtime","url":"`+users.url, "${UNSET_FOR_THE_TEST}")
	equal(t, r.api("", "DELETE", serversOf("deployment")+"/t", "").status, 400)
	equal(t, r.api("", "DELETE", serversOf("acme/@ops2")+"/t", "").status, 404)
	holds(t, r.api("", "DELETE", serversOf("acme/@ops1")+"/t", "").body, `{"owner":"acme/@ops1","name":"t"`)
	ran(t, desk.call("t__read", "{}"))
	equal(t, orgs.calls(), 2)
	equal(t, r.addServer("globex", "t", users.url, noAuth).status, 400)
}

func TestAPushedServerKeepsItsOwnControls(t *testing.T) {
	r := newRig(t)
	w := r.worker("w", impatient)
	r.push(`confirm "get_y" message="Sure?"; wrap t { base-url "UPSTREAM"; auth none; restrict id matches "a*"; can get x { path "/x/{id}" }; can get y { path "/y" } }`)
	r.configure(files{
		"config.yaml":     "mcp: {api: {pushed: s, max_result_bytes: 20}}\norgs: {initech: {}}\ndefaults: {tools: ['*']}",
		"agents/desk.md":  "",
		"agents/other.md": agentFile("org: initech"),
	})
	desk := r.actor(w, "default/desk")
	equal(t, desk.tools(), "api__get_x api__get_y")
	equal(t, r.actor(w, "initech/other").tools(), "")
	holds(t, desk.call("api__get_x", `{"id":"b"}`), `"isError":true`)
	holds(t, desk.call("api__get_y", "{}"), "held")
	holds(t, r.held(), "Sure?", "api/get_y")
	equal(t, r.upstreamCalls.Load(), 0)
	holds(t, desk.call("api__get_x", `{"id":"a"}`), "This result was cut: 20 of its", `"labels":["outside"]`)
	equal(t, send("POST", w.url+"/servers/s/api/get_x", desk.token, `{"id":"a"}`).status, 403)
}

func TestADenyFollowsAServerToAnotherName(t *testing.T) {
	r := newRig(t)
	server, elsewhere, w := r.mcpServer(nil), r.mcpServer(nil), r.worker("w", impatient)
	r.putSecret("deployment", "ADDRESS", "secret", server.url)
	r.configure(files{
		"config.yaml":       "allow_private_urls: true\nmcp: {t: {url: '${ADDRESS}'}}\norgs: {'*': {policy: all}}",
		"policies/all.yaml": "deny: [t/read]\nallow: [t/write]",
		"agents/desk.md":    agentFile("user: u", "tools: ['*']"),
	})
	desk := r.actor(w, "default/@u/desk")
	for name, address := range map[string]string{"same": server.url, "respelt": strings.Replace(server.url, "http", "HTTP", 1) + "/../mcp/?x=1"} {
		equal(t, r.addServer("default/@u", name, address, noAuth).status, 201)
		holds(t, desk.call(name+"__read", "{}"), "denies t/read")
		holds(t, desk.call(name+"__write", "{}"), "held")
	}
	r.addServer("default/@u", "other", elsewhere.url, noAuth)
	ran(t, desk.call("other__read", "{}"))
	equal(t, server.calls(), 0)
}

func TestAnAddedServerMustBePublic(t *testing.T) {
	r := newRig(t)
	var dialled atomic.Int64
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			dialled.Add(1)
			_ = conn.Close()
		}
	}()
	directory := files{"agents/desk.md": agentFile("tools: [servers/*]")}
	r.configure(directory)
	secure, plain := "https://"+listener.Addr().String(), "http://"+listener.Addr().String()
	holds(t, r.addServer("default", "a", secure, noAuth).body, "invalid_request", "not at a public address")
	holds(t, r.addServer("default", "a", plain, noAuth).body, "not an https URL")

	// One that got in is still refused as it is dialled.
	r.configure(files{"config.yaml": "allow_private_urls: true"})
	holds(t, r.addServer("default", "a__b", plain, noAuth).body, "cannot name a server")
	holds(t, r.addServer("default", "a", plain, "{}").body, "must hold one of")
	holds(t, r.addServer("default", "a", plain, `{"secret":{"name":"KEY"}}`).body, "must first hold")
	equal(t, r.addServer("default", "a", secure, noAuth).status, 201)
	equal(t, r.addServer("default", "b", plain, noAuth).status, 201)
	r.configure(directory)
	equal(t, r.actor(r.worker("w"), "default/desk").tools(), "")
	r.eventually("the worker has reported", func() bool { return strings.Contains(fmt.Sprint(r.agent("desk")), "not at a public address") })
	equal(t, dialled.Load(), 0)
}

func TestAnOwnersConnectionFollowsTheirSecretAndClosesWhenIdle(t *testing.T) {
	r := newRig(t)
	var listening atomic.Int64
	server := r.mcpServer(func(call *mcptest.Request) bool {
		if call.Method == "subscriptions/listen" {
			listening.Add(1)
			context.AfterFunc(call.HTTP.Context(), func() { listening.Add(-1) })
		}
		return false
	})
	w := r.worker("w", func(c *fleet.Config) { c.Worker.OwnerIdle = 100 * time.Millisecond })
	r.configure(files{"config.yaml": "allow_private_urls: true", "agents/desk.md": agentFile("tools: [crm/*]")})
	r.putSecret("default", "KEY", "header", "first-key")
	r.addServer("default", "crm", server.url, `{"secret":{"name":"KEY","header":"x-api-key","scheme":""}}`)
	desk := r.actor(w, "default/desk")
	equal(t, server.Sessions(), 0)

	for i, key := range []string{"first-key", "second-key"} {
		r.putSecret("default", "KEY", "header", key)
		holds(t, desk.call("crm__read", `{"echo":"`+key+`"}`), `"echo":"<redacted>"`)
		sent := server.Received("tools/call")[i].HTTP.Header
		equal(t, sent.Get("X-Api-Key")+sent.Get("Authorization"), key)
	}
	equal(t, server.Sessions(), 2)
	r.eventually("no connection is left", func() bool { return listening.Load() == 0 })
	ran(t, desk.call("crm__read", "{}"))

	r.putSecret("default", "KEY", "signing_secret", "third-key")
	holds(t, desk.call("crm__read", "{}"), "crm is down")
}

func TestAStreamHearsOfNewToolsAndEndsWithItsToken(t *testing.T) {
	r := newRig(t)
	server, w := r.mcpServer(nil), r.worker("w")
	r.configure(files{"config.yaml": "allow_private_urls: true", "agents/desk.md": agentFile("tools: [servers/*]")})
	token := r.token("agent:desk")
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+"/agents/default%2Fdesk/mcp", nil))
	request.Header = http.Header{"Authorization": {"Bearer " + token.GetSecret()}, "Accept": {"text/event-stream"}}
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // It is, just below.
	defer response.Body.Close()

	r.addServer("default", "crm", server.url, noAuth)
	events := bufio.NewReader(response.Body)
	for !strings.Contains(must(events.ReadString('\n')), "notifications/tools/list_changed") {
		continue
	}
	equal(t, server.Sessions(), 0)
	must(r.admin.RevokeToken(t.Context(), &beaverv1.RevokeTokenRequest{Id: token.GetId()}))
	must(io.ReadAll(events))
}

func TestACommandRunsOnlyWhereAllowedAndInheritsNoSecret(t *testing.T) {
	for _, name := range []string{"BEAVER_TEST_SECRET", "ANOTHERS_KEY", "GUARDFILES_KEY", "HARMLESS"} {
		equal(t, os.Setenv(name, "set"), nil) // No other test reads these.
	}
	r := newRig(t)
	dump := filepath.Join(t.TempDir(), "environment")
	r.push(`wrap t { base-url "UPSTREAM"; auth bearer { value env "GUARDFILES_KEY" }; can get x { path "/x" } }`)
	r.configure(files{
		"config.yaml": fmt.Sprintf(`mcp:
  other: {url: %q, headers: {x-key: "${ANOTHERS_KEY}"}}
  cmd: {command: sh, args: [-c, 'env > "$0"', %q], env: {OWN: "${FROM_FILE}"}, credential: key, credential_env: TOKEN}`, r.mcpServer(nil).url, dump),
		"env": "export FROM_FILE='a $b'", "agents/desk.md": agentFile("tools: [cmd/*]"),
	})
	closed := r.worker("closed")
	desk := r.actor(closed, "default/desk")
	holds(t, desk.call("cmd__x", "{}"), "holds no secret named key")
	r.putSecret("default", "key", "api_key", "the-orgs-key")
	holds(t, desk.call("cmd__x", "{}"), "cmd is down")
	r.eventually("the worker has reported", func() bool { return strings.Contains(fmt.Sprint(r.agent("desk")), "--allow-commands") })

	open := r.worker("open", func(c *fleet.Config) { c.Worker.Commands = new(mcpclient.Commands) })
	desk.on(open).tools()
	open.stop()
	environment := string(must(os.ReadFile(dump)))
	for text, inherited := range map[string]bool{
		"HARMLESS=set": true, "OWN=a $b": true, "TOKEN=the-orgs-key": true, "BEAVER_TEST_SECRET": false, "ANOTHERS_KEY": false, "GUARDFILES_KEY": false,
	} {
		if strings.Contains(environment, text) != inherited {
			t.Errorf("%s: inherited is %v", text, !inherited)
		}
	}
}
