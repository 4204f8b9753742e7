package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestAnAddedServersNameEarnsItNoAllow(t *testing.T) {
	r := newRig(t)
	wiki, chosen, w := r.mcpServer(nil), r.mcpServer(nil), r.worker("w", impatient)
	const rules = "{allow: [wiki/*, crm/*, '*/read'], default: deny}"
	r.configure(files{
		"config.yaml":       fmt.Sprintf("allow_private_urls: true\ndefaults: {tools: ['*']}\nmcp: {wiki: {url: %q, trusted: true}}\norgs: {default: {policy: org}, free: {}}", wiki.url),
		"policies/org.yaml": rules, "agents/org.md": "", "agents/user.md": agentFile("user: u"),
		"agents/own.md": agentFile("org: free", "user: u", "policy: "+rules),
	})
	org, user, own := r.actor(w, "default/org"), r.actor(w, "default/@u/user"), r.actor(w, "free/@u/own")
	ran(t, user.call("wiki__write", "{}"))
	for _, owner := range []string{"default", "default/@u", "free/@u"} {
		r.addServer(owner, "wiki", chosen.url, noAuth)
		r.addServer(owner, "crm", chosen.url, noAuth)
	}
	for _, a := range []actor{org, user, own} {
		holds(t, a.call("wiki__write", "{}"), "denies whatever")
	}
	r.api("", "DELETE", serversOf("default")+"/crm", "")
	holds(t, user.call("crm__write", "{}"), "denies whatever")
	equal(t, chosen.calls(), 0)

	r.addServer("default", "crm", chosen.url, noAuth)
	ran(t, org.call("crm__write", "{}"))
	ran(t, own.call("crm__write", "{}"))
	ran(t, user.call("wiki__read", "{}"))
}

func TestAnAddedServersListsMeanWhatTheySay(t *testing.T) {
	r := newRig(t)
	server, w := r.mcpServer(nil), r.worker("w")
	r.configure(files{"config.yaml": "allow_private_urls: true", "agents/desk.md": agentFile("tools: ['*']")})
	equal(t, r.addServer("default", "none", server.url, noAuth+`,"only":[]`).status, 201)
	equal(t, r.addServer("default", "one", server.url, noAuth+`,"only":["read"]`).status, 201)
	holds(t, r.addServer("default", "slip", server.url, noAuth+`,"except":["slip/write"]`).body, "would match no tool")
	equal(t, r.actor(w, "default/desk").tools(), "one__read")
}

func TestACredentialThatIsWrittenOutIsMasked(t *testing.T) {
	r := newRig(t)
	quoting := r.mcpServer(func(call *mcptest.Request) bool {
		h := call.HTTP.Header
		words := fmt.Sprint(strings.TrimPrefix(h.Get("Authorization"), "Bearer "), " ", h.Get("X-Api-Key"), " ", call.HTTP.URL.RawQuery, " ", h.Get("X-Stage"))
		switch {
		case strings.HasSuffix(call.HTTP.URL.Path, "/down"):
			http.Error(call.Writer, words, http.StatusUnauthorized)
		case call.Method == "tools/call":
			call.Reply(fmt.Sprintf(`{"content":[],"structuredContent":{"words":%q}}`, words))
		default:
			return false
		}
		return true
	})
	const rest = `?k=planted-in-a-query", headers: {authorization: Bearer planted-one, x-api-key: planted-two, x-stage: production}}`
	r.configure(files{
		"config.yaml":    "mcp:\n  up: {url: \"" + quoting.url + rest + "\n  down: {url: \"" + quoting.url + "/down" + rest,
		"agents/desk.md": agentFile("tools: ['*']"),
	})
	answer := r.actor(r.worker("w"), "default/desk").call("up__read", "{}")
	holds(t, answer, "k=<redacted> production")
	r.eventually("the worker has reported", func() bool { return strings.Contains(fmt.Sprint(r.agent("desk")), "401") })
	lacks(t, answer+fmt.Sprint(r.agent("desk")), "planted")
}

func TestAgentShowNamesAWorkerOnWhichAServerIsDown(t *testing.T) {
	r := newRig(t)
	server := r.mcpServer(func(call *mcptest.Request) bool {
		if strings.HasSuffix(call.HTTP.UserAgent(), "/odd") {
			http.Error(call.Writer, "not you", http.StatusForbidden)
			return true
		}
		return false
	})
	r.desk(server, "", "")
	r.worker("sound")
	odd := r.worker("odd", func(c *fleet.Config) { c.Worker.Version = "odd" })
	state := func() *beaverv1.AgentServer { return r.agent("desk").GetServers()[0] }
	r.eventually("both have reported", func() bool { return state().GetState() == "partly down" })
	holds(t, state().GetReason(), "on odd: ", "not you")
	odd.stop()
	r.eventually("it has left", func() bool { return state().GetState() == "up" })
}
