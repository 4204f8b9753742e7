//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

const lookupTool = `{"name":"lookup","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`

// startGateway starts two workers that answer held calls at once, and pushes a config directory.
func startGateway(t *testing.T, files map[string]string, env ...string) *fleet {
	t.Helper()
	f := &fleet{
		data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t), balancer: freeAddr(t),
		workerEnv: env, workerArgs: []string{"--allow-commands", "--approval-wait", "0", "--drain-delay", "0"},
	}
	f.startControl(t)
	f.workers = []worker{f.startWorker(t), f.startWorker(t)}
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	run(t, f.beaverctl(t, "push", dir))
	return f
}

// agent returns the agent's routes on each worker.
func (f *fleet) agent(t *testing.T, id string) (at []toolAPI) {
	token := run(t, f.beaverctl(t, "token", "create", "e2e", "--subject", "agent:"+id))
	for _, w := range f.workers {
		at = append(at, toolAPI{"http://" + w.addr + "/agents/" + url.PathEscape(id), token})
	}
	return at
}

// race makes a call twenty times at once, on all the workers, and counts the successes.
func race(t *testing.T, at []toolAPI, tool, arguments string) int64 {
	var racers sync.WaitGroup
	var successes atomic.Int64
	for i := range 20 {
		racers.Go(func() {
			if status, _ := at[i%len(at)].post(t, tool, arguments); status == http.StatusOK {
				successes.Add(1)
			}
		})
	}
	racers.Wait()
	return successes.Load()
}

func TestAnAgentReadsFreelyAndItsApprovedWriteRunsOnce(t *testing.T) {
	t.Parallel()
	script, scriptErr := referenceFilesystem()
	node, nodeErr := component.Node()
	folder, forge := t.TempDir(), startForge(t)
	if err := errors.Join(scriptErr, nodeErr, os.WriteFile(filepath.Join(folder, "note.txt"), []byte("a note"), 0o600)); err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer((&mcptest.Server{Kind: mcptest.Legacy}).Offer(lookupTool))
	t.Cleanup(web.Close)
	f := startGateway(t, map[string]string{
		"config.yaml":    fmt.Sprintf("org: acme\nmcp:\n  files: {command: %q, args: [%q, %q]}\n  web: {url: %q}\n", node, script, folder, web.URL),
		"agents/desk.md": "---\ntools: [files/*, web/*, gitea/*]\n---\n",
	}, forge.env()...)
	run(t, f.beaverctl(t, "push", "../../examples/forgejo-issues.mcp.kdl", "--name", "gitea"))
	desk := f.agent(t, "acme/desk")

	for _, at := range desk {
		at.expect(t, "files__read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(folder, "note.txt")), http.StatusOK, "a note")
		at.expect(t, "web__lookup", `{"word":"dam"}`, http.StatusOK, `"labels":["outside"]`)
		at.expect(t, "gitea__list_issue", `{"owner":"acme","repo":"widgets"}`, http.StatusOK, firstIssueTitle)
		at.expect(t, "gitea__list_issue", `{"owner":"another","repo":"widgets"}`, http.StatusForbidden, "owner")
	}
	eachClient(t, allClients, target{URL: desk[0].url + "/mcp", Token: desk[0].token}, func(t *testing.T, s session) {
		if names := toolNames(t, s); !slices.Contains(names, "files__write_file") || !slices.Contains(names, "gitea__create_issue") {
			t.Errorf("the agent lists %v", names)
		}
		if issues := call[[]issue](t, s, "gitea__list_issue", args{"owner": "acme", "repo": "widgets"}); len(issues) != 1 {
			t.Errorf("the issues are %v", issues)
		}
	})

	created := filepath.Join(folder, "new.txt")
	for tool, arguments := range map[string]string{
		"gitea__create_issue": `{"owner":"acme","repo":"widgets","title":"Held once"}`,
		"files__write_file":   fmt.Sprintf(`{"path":%q,"content":"Held once"}`, created),
	} {
		desk[0].expect(t, tool, arguments, http.StatusPreconditionRequired, "held")
		f.control.Kill()
		f.startControl(t)
		listing := run(t, f.beaverctl(t, "approval", "ls"))
		held := regexp.MustCompile(`acme/desk (\w+)  ` + strings.Replace(tool, "__", "/", 1)).FindStringSubmatch(listing)
		if held == nil || !strings.Contains(listing, `"Held once"`) {
			t.Fatalf("the call did not survive the restart:\n%s", listing)
		}
		run(t, f.beaverctl(t, "approval", "approve", "desk", held[1]))
		if successes := race(t, desk, tool, arguments); successes != 1 {
			t.Errorf("%s ran %d times", tool, successes)
		}
	}
	var issues []issue
	forge.request(t, http.MethodGet, "/repos/acme/widgets/issues", "", &issues)
	if content, _ := os.ReadFile(created); len(issues) != 2 || string(content) != "Held once" {
		t.Errorf("Gitea has %v, and the file has %q", issues, content)
	}
}

// protectedServer takes the issuer's tokens until they expire.
type protectedServer struct {
	issuer string
	mcp    *mcptest.Server
}

func (p *protectedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	resource, token := "http://"+r.Host+"/mcp", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if r.URL.Path == "/metadata" {
		fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q]}`, resource, p.issuer+"/")
		return
	}
	if claims, err := claimsOf(token); err != nil || claims.Aud != resource || claims.Sub != "ops1" || claims.Exp <= time.Now().Unix() {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/metadata", scope="read"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	p.mcp.ServeHTTP(w, r)
}

func TestAUserSignsInWithChromiumAndOneRefreshServesTheFleet(t *testing.T) {
	t.Parallel()
	host, hostErr := appHost()
	chromium, err := component.Chromium()
	if err := errors.Join(hostErr, err); err != nil {
		t.Fatal(err)
	}
	const lifetime = 8 * time.Second
	issuer := startIssuer(t, component.IssuerOptions{TokenLifetime: lifetime})
	protected := &protectedServer{issuer: issuer.URL, mcp: (&mcptest.Server{Kind: mcptest.Modern}).Offer(lookupTool)}
	crm := httptest.NewServer(protected)
	t.Cleanup(crm.Close)
	f := startGateway(t, map[string]string{"config.yaml": "allow_private_urls: true", "agents/desk.md": "---\nuser: ops1\ntools: [servers/*]\n---\n"})
	desk := f.agent(t, "default/@ops1/desk")

	add := component.Beaverctl.Command(t.Context(), "server", "add", "crm", "--url", crm.URL+"/mcp", "--oauth", "--control", f.grpcAddr)
	add.Env = append(add.Env, "BEAVER_TOKEN="+run(t, f.beaverctl(t, "token", "create", "ops1", "--subject", "user:default/@ops1")))
	link := run(t, add)
	desk[0].expect(t, "crm__connect", "{}", http.StatusPreconditionRequired, "must sign in")
	if page := run(t, component.Node.Command(t.Context(), filepath.Join(host, "signin.js"), chromium, link, "ops1")); !strings.Contains(page, "is now connected") {
		t.Fatalf("the browser ended on: %s", page)
	}
	for _, at := range desk {
		at.expect(t, "crm__lookup", `{"name":"x"}`, http.StatusOK, `"name":"x"`)
	}

	time.Sleep(lifetime + time.Second) // Any token that those calls fetched has expired by then.
	before := issuer.Granted("refresh_token")
	if successes, refreshes := race(t, desk, "crm__lookup", "{}"), issuer.Granted("refresh_token")-before; successes != 20 || refreshes != 1 {
		t.Errorf("%d calls succeeded, after %d refreshes", successes, refreshes)
	}
}
