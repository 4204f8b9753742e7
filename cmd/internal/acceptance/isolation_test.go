package acceptance

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// world is a random set of owners, and a model of what each should reach. Every
// upstream answers with who it is and whose credential it was sent.
type world struct {
	*rig
	random  *rand.Rand
	workers []worker
	owners  []string
	agents  map[string]actor
	tokens  map[string]string

	upstreamURL string
	// servers are those that owners have added, and serves has each configured one's org.
	servers map[[2]string]bool
	serves  map[string]string
	keys    map[string]int // how often each owner's key has been replaced; 0 for none
	spent   map[string]int64
	// approved is the owner's approval that has not been used.
	approved map[string]bool
}

// Some of these names begin with others, to catch a match by prefix.
var (
	orgNames    = []string{"a", "ab", "a.b"}
	userNames   = []string{"u", "uv", "a"}
	serverNames = []string{"crm", "crm2", "wiki"}
)

func TestNobodyReachesWhatIsAnothers(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			steps := []func(string){w.changeServer, w.changeServer, w.changeKey, w.listAndCall, w.listAndCall, w.callAsOwner, w.hold, w.trespass}
			for step := 0; step < 120 && !t.Failed(); step++ {
				pick(w, steps)(pick(w, w.owners))
			}
			for _, owner := range w.owners {
				equal(t, w.agent(owner + "/desk").GetSpend()[3].GetSpentMicros(), w.spent[owner])
			}
		})
	}
}

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func orgOf(owner string) string { return strings.Split(owner, "/")[0] }

// witness names a credential in a way that is not masked.
func witness(r *http.Request) string {
	return fmt.Sprintf(`{"at":%q,"as":"%x"}`, r.URL.Query().Get("at"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0)), agents: map[string]actor{}, tokens: map[string]string{},
		servers: map[[2]string]bool{}, serves: map[string]string{}, keys: map[string]int{}, spent: map[string]int64{}, approved: map[string]bool{},
	}
	w.upstreamURL = w.mcpServer(func(call *mcptest.Request) bool {
		if call.Method == "tools/call" {
			call.Reply(`{"content":[],"structuredContent":` + witness(call.HTTP) + `}`)
		}
		return call.Method == "tools/call"
	}).url + "?at="
	api := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { fmt.Fprint(out, witness(r)) }))
	t.Cleanup(api.Close)
	w.push(fmt.Sprintf(`cache "get_x" ttl="1h"; wrap t { base-url %q; auth bearer { value account "key" }; can get x { path "/x" } }`, api.URL))

	directory, orgs := files{}, ""
	config := fmt.Sprintf("org: a\nallow_private_urls: true\ndefaults: {tools: ['*']}\nmcp:\n  api: {pushed: s}\n  own: {url: %q, credential: key, cost: 0.000001}\n  all: {url: %[1]q}\n", w.upstreamURL)
	for _, name := range serverNames[1:] {
		w.serves[name] = pick(w, orgNames)
		config += fmt.Sprintf("  %s: {url: %q}\n", name, w.upstreamURL+"deployment")
	}
	for _, org := range orgNames {
		listed := slices.DeleteFunc(slices.Clone(serverNames), func(name string) bool { return w.serves[name] != org })
		orgs += fmt.Sprintf("  %s: {mcp: [%s]}\n", org, strings.Join(listed, ", "))
		w.owners, directory["agents/"+org+".md"] = append(w.owners, org), agentFile("name: desk", "org: "+org)
		for _, user := range userNames[:1+w.random.IntN(len(userNames))] {
			w.owners, directory["agents/"+org+"-"+user+".md"] = append(w.owners, org+"/@"+user), agentFile("name: desk", "org: "+org, "user: "+user)
		}
	}
	directory["config.yaml"] = config + "orgs:\n  '*': {mcp: [api, own, all]}\n" + orgs
	w.configure(directory)
	w.putSecret("deployment", "key", "secret", "the deployment's key")
	w.workers = []worker{w.worker("one", impatient), w.worker("two", impatient)}
	for _, owner := range w.owners {
		subject := map[bool]string{true: "org:", false: "user:"}[owner == orgOf(owner)]
		w.agents[owner], w.tokens[owner] = w.actor(w.workers[0], owner+"/desk"), w.token(subject+owner).GetSecret()
		if w.random.IntN(2) == 0 {
			w.changeKey(owner)
		}
	}
	return w
}

func (w *world) as(owner string) actor { return w.agents[owner].on(pick(w, w.workers)) }

func (w *world) key(owner string) string { return fmt.Sprintf("key %d of %s", w.keys[owner], owner) }

func (w *world) changeKey(owner string) {
	w.keys[owner]++
	put := w.api(w.tokens[owner], "PUT", "/owners/"+url.PathEscape(owner)+"/secrets/key", fmt.Sprintf(`{"value":%q,"purpose":"header"}`, w.key(owner)))
	equal(w.t, put.status, 204)
}

func (w *world) changeServer(owner string) {
	name := pick(w, serverNames)
	if w.servers[[2]string{owner, name}] {
		equal(w.t, w.api(w.tokens[owner], "DELETE", serversOf(owner)+"/"+name, "").status, 200)
		delete(w.servers, [2]string{owner, name})
		return
	}
	added := w.api(w.tokens[owner], "POST", serversOf(owner), fmt.Sprintf(`{"name":%q,"url":%q,"auth":{"secret":{"name":"key"}}}`, name, w.upstreamURL+owner))
	w.servers[[2]string{owner, name}] = w.keys[owner] > 0
	equal(w.t, added.status == 201, w.keys[owner] > 0)
}

// nearest returns whose server a name means for the owner, or "".
func (w *world) nearest(owner, name string) string {
	for _, candidate := range []string{owner, orgOf(owner)} {
		if w.servers[[2]string{candidate, name}] {
			return candidate
		}
	}
	if w.serves[name] == orgOf(owner) {
		return "deployment"
	}
	return ""
}

func (w *world) listAndCall(owner string) {
	tools, listing := strings.Fields(w.as(owner).tools()), w.api(w.tokens[owner], "GET", serversOf(owner), "").body
	for _, name := range serverNames {
		whose, answer := w.nearest(owner, name), w.as(owner).call(name+"__read", "{}")
		equal(w.t, slices.Contains(tools, name+"__read"), whose != "")
		equal(w.t, strings.Contains(listing, `"name":"`+name+`"`), whose != "")
		switch whose {
		case "":
			holds(w.t, answer, "no tool named")
		case "deployment":
			holds(w.t, answer, `{"at":"deployment","as":""}`)
		default:
			holds(w.t, answer, fmt.Sprintf(`{"at":%q,"as":"%x"}`, whose, w.key(whose)))
			holds(w.t, listing, fmt.Sprintf(`"owner":%q,"name":%q`, whose, name))
		}
	}
}

// callAsOwner uses a configured server, and a cached guardfile, that act as the caller.
func (w *world) callAsOwner(owner string) {
	for _, tool := range []string{"own__read", "api__get_x"} {
		if answer := w.as(owner).call(tool, "{}"); w.keys[owner] == 0 {
			holds(w.t, answer, "holds no secret named key")
		} else {
			holds(w.t, answer, fmt.Sprintf(`"as":"%x"`, w.key(owner)))
		}
	}
	w.spent[owner] += int64(min(w.keys[owner], 1))
}

// hold makes the one write that every agent makes, with the same arguments.
func (w *world) hold(owner string) {
	answer := w.as(owner).call("all__write", "{}")
	if w.approved[owner] {
		ran(w.t, answer)
		w.approved[owner] = false
		return
	}
	id := regexp.MustCompile(`as call (\w+)`).FindStringSubmatch(answer)[1]
	for _, other := range w.owners {
		equal(w.t, strings.Contains(w.api(w.tokens[other], "GET", "/interrupts", "").body, id), other == owner)
	}
	other := pick(w, w.owners)
	for _, agent := range []string{other, owner} {
		decided := w.api(w.tokens[other], "POST", "/agents/"+url.PathEscape(agent+"/desk")+"/interrupts/"+id+"/approve", "")
		w.approved[owner] = w.approved[owner] || decided.status == 200
	}
	equal(w.t, w.approved[owner], other == owner)
	if other != owner && w.random.IntN(3) > 0 {
		w.approved[owner] = w.api(w.tokens[owner], "POST", "/agents/"+url.PathEscape(owner+"/desk")+"/interrupts/"+id+"/approve", "").status == 200
		equal(w.t, w.approved[owner], true)
	}
}

func (w *world) trespass(owner string) {
	other := pick(w, w.owners)
	if other == owner {
		return
	}
	theirs, agent := url.PathEscape(other), url.PathEscape(other+"/desk")
	for _, route := range []string{
		"GET /owners/" + theirs + "/servers", "DELETE /owners/" + theirs + "/servers/crm", "GET /owners/" + theirs + "/secrets",
		"DELETE /owners/" + theirs + "/secrets/key", "GET /connections?owner=" + url.QueryEscape(other),
		"GET /agents/" + agent + "/definition", "DELETE /agents/" + agent + "/conversation",
	} {
		method, path, _ := strings.Cut(route, " ")
		equal(w.t, w.api(w.tokens[owner], method, path, "").status, 404)
	}
	lacks(w.t, w.api(w.tokens[owner], "GET", "/agents", "").body, `"`+other+`/desk"`)
	equal(w.t, send("POST", w.as(other).endpoint()+"/api/all__read", w.agents[owner].token, "{}").status, 403)
}
