//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// The example guardfile, and the name and the tools that it is served with.
const (
	example       = "../../examples/forgejo-issues.mcp.kdl"
	exampleServer = "forgejo-issues"
)

var exampleTools = []string{"close_issue", "comment_issue", "create_issue", "get_issue", "list_issue"}

// A forge is a real Gitea. It has the repository acme/widgets, with one issue.
type forge struct{ *component.GiteaServer }

const firstIssueTitle = "The first issue"

type issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Body   string `json:"body"`
	State  string `json:"state"`
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
}

func startForge(t *testing.T) forge {
	t.Helper()
	server, err := component.StartGitea(t.Context(), t.TempDir(), freeAddr(t))
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "Gitea", server.Process)
	f := forge{server}
	f.addOwner(t, "acme")
	return f
}

// env points the example guardfile at this forge.
func (f forge) env() []string {
	return []string{"FORGEJO_URL=" + f.API, "FORGEJO_TOKEN=" + f.Token}
}

// addOwner creates an organisation with a repository named widgets and its first issue.
func (f forge) addOwner(t *testing.T, owner string) {
	t.Helper()
	f.request(t, http.MethodPost, "/orgs", fmt.Sprintf(`{"username":%q}`, owner), new(struct{}))
	f.request(t, http.MethodPost, "/orgs/"+owner+"/repos", `{"name":"widgets","private":true}`, new(struct{}))
	f.request(t, http.MethodPost, "/repos/"+owner+"/widgets/issues", fmt.Sprintf(`{"title":%q}`, firstIssueTitle), new(struct{}))
}

// request calls Gitea directly, with the token that Beaver also holds.
func (f forge) request(t *testing.T, method, path, body string, reply any) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, f.API+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := httpClient(f.Token).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, path, resp.Status)
	}
	if err := json.NewDecoder(resp.Body).Decode(reply); err != nil {
		t.Fatal(err)
	}
}

// requestsDuring returns what Gitea itself logged while act ran.
func (f forge) requestsDuring(t *testing.T, act func()) []string {
	t.Helper()
	from := f.markLog(t)
	act()
	to := f.markLog(t)
	return f.Requests()[from+1 : to]
}

// markLog makes a request of its own and returns its place in the log. Gitea logs
// in the background; once the mark is there, so is every earlier request.
func (f forge) markLog(t *testing.T) (at int) {
	t.Helper()
	path := "/version?mark=" + rand.Text()
	f.request(t, http.MethodGet, path, "", new(struct{}))
	eventually(t, func() error {
		if at = slices.Index(f.Requests(), "GET /api/v1"+path); at < 0 {
			return fmt.Errorf("%s is not in Gitea's log", path)
		}
		return nil
	})
	return at
}
