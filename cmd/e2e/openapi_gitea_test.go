//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// download returns what Gitea serves at a path outside its API.
func (f forge) download(t *testing.T, path string) string {
	t.Helper()
	resp, err := httpClient(f.Token).Get(strings.TrimSuffix(f.API, "/api/v1") + path)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v", path, resp.Status, err)
	}
	return string(body)
}

func TestGiteaFromItsOwnDocument(t *testing.T) {
	t.Parallel()
	forge, dir := startForge(t), t.TempDir()
	forge.addOwner(t, "acme-labs")
	if err := os.CopyFS(dir, os.DirFS("testdata/tiers")); err != nil {
		t.Fatal(err)
	}
	document := writeFile(t, filepath.Join(dir, "gitea.json"), forge.download(t, "/swagger.v1.json"))
	open := func(t *testing.T, name string) session {
		addr := serve(t, filepath.Join(dir, name+".mcp.kdl"), append(forge.env(), "GITEA_URL="+forge.API, "GITEA_TOKEN="+forge.Token)...)
		return goModern.connect(t, target{URL: "http://" + addr + "/mcp"})
	}

	t.Run("init", func(t *testing.T) {
		run(t, component.Beaver.Command(t.Context(), "init", document))
		listing := run(t, component.Beaver.Command(t.Context(), "lint", "--strict", "--methods", filepath.Join(dir, "gitea.mcp.kdl")))
		if tools := strings.Count(listing, "\n"); tools < 200 || strings.Count(listing, "\tGET") != tools {
			t.Errorf("want every GET and the info tool, got:\n%s", listing)
		}
		if got := call[issue](t, open(t, "gitea"), "get_repo-issue", widgets(args{"index": 1})); got.Title != firstIssueTitle {
			t.Errorf("got %+v", got)
		}
		everything := run(t, component.Beaver.Command(t.Context(), "init", document, "--method", "all", "-o", "-"))
		if strings.Contains(everything, "Left out") {
			t.Errorf("an operation was left out:\n%s", everything)
		}
	})
	t.Run("maintainer", func(t *testing.T) {
		s, file := open(t, "maintainer"), args{"owner": "acme-labs", "filepath": "docs/a b.md"}
		call[struct{}](t, s, "write_file", widgets(args{"owner": file["owner"], "filepath": file["filepath"], "content": "aGVsbG8="}))
		if got := call[string](t, s, "read_file", widgets(file)); got != "hello" {
			t.Errorf("the file holds %q", got)
		}
		call[string](t, s, "delete_issue", widgets(args{"owner": "acme-labs", "index": 1}))
	})
	t.Run("triager", func(t *testing.T) { forge.labelAndAttach(t, open(t, "triager")) })
	t.Run("reader", func(t *testing.T) { forge.wantConfined(t, open(t, "reader")) })
	t.Run("below the reader", func(t *testing.T) { wantNoWayRound(t, dir) })
}

func (f forge) labelAndAttach(t *testing.T, s session) {
	type named struct {
		ID   int
		Name string
		UUID string
	}
	bug := call[named](t, s, "create_repo-label", widgets(args{"name": "bug", "color": "#ff0000"}))
	call[named](t, s, "create_repo-label", widgets(args{"name": "ui", "color": "#00ff00"}))
	call[issue](t, s, "create_issue", widgets(args{"title": "Crash", "body": "Kept", "labels": []int{bug.ID}}))
	call[[]named](t, s, "add_issue-label", widgets(args{"index": 2, "labels": []string{"ui"}}))
	call[issue](t, s, "edit_issue", widgets(args{"index": 2, "title": "Crash on start"}))
	const image = "\x89PNG\r\n\x1a\n\x00\xff\r\n--"
	call[named](t, s, "attach_issue", widgets(args{"index": 2, "attachment": args{
		"filename": "écran.png", "base64": base64.StdEncoding.EncodeToString([]byte(image)),
	}}))

	var stored struct {
		issue
		Labels, Assets []named
	}
	f.request(t, http.MethodGet, "/repos/acme/widgets/issues/2", "", &stored)
	if stored.Title != "Crash on start" || stored.Body != "Kept" || len(stored.Labels) != 2 || len(stored.Assets) != 1 || stored.Assets[0].Name != "écran.png" {
		t.Fatalf("Gitea holds %+v", stored)
	}
	if got := f.download(t, "/attachments/"+stored.Assets[0].UUID); got != image {
		t.Errorf("the attachment holds %q", got)
	}
}

func (f forge) wantConfined(t *testing.T, s session) {
	want := []string{"get_issue", "get_repo", "list_repo-issue", "mcp_beaver_info", "read_file"}
	if got := toolNames(t, s); !slices.Equal(got, want) {
		t.Errorf("got the tools %q, want %q", got, want)
	}
	if got := call[[]issue](t, s, "list_repo-issue", widgets(args{"labels": "ui"})); len(got) != 1 {
		t.Errorf("got %+v, want the labelled issue", got)
	}
	refuse := func(tool string, arguments args) {
		t.Helper()
		reply, err := tryCall[json.RawMessage](t.Context(), s, tool, widgets(arguments))
		if _, refused := errors.AsType[toolError](err); !refused {
			t.Errorf("%s %v: got %.200s, %v", tool, arguments, reply, err)
		}
	}
	reached := f.requestsDuring(t, func() {
		refuse("delete_issue", args{"index": 1})
		refuse("list-comments_repo", nil)
		refuse("get_issue", args{"index": "comments"})
		refuse("get_issue", args{"index": 1, "sudo": "operator"})
		for _, owner := range []string{"acme-labs", "ACME-LABS", "acme/../acme-labs", "acme%2dlabs"} {
			refuse("get_repo", args{"owner": owner})
		}
		refuse("get_repo", args{"repo": "../acme-labs/widgets"})
		refuse("read_file", args{"filepath": "%2e%2e/issues/comments"})
	})
	if len(reached) > 0 {
		t.Errorf("Gitea received %q", reached)
	}
	// These are sent, each as one segment that names no repository.
	for _, repo := range []string{"widgets/issues/comments", "widgets%2Fissues%2Fcomments", "widgets?x=", "widgets#"} {
		refuse("get_repo", args{"repo": repo})
	}
}

// wantNoWayRound writes tiers below the reader that try to win back what it denies.
func wantNoWayRound(t *testing.T, dir string) {
	lint := func(line string) (string, error) {
		file := writeFile(t, filepath.Join(dir, "below.mcp.kdl"), "wrap gitea {\ninherit \"reader.mcp.kdl\"\n"+line+"\n}")
		return component.Output(component.Beaver.Command(t.Context(), "lint", "--methods", file))
	}
	for _, line := range []string{
		"can delete repo", "can remove repo", "can delete repos", "can tidy up { op repoDelete }", "can get it { op issueClearLabels }",
		`can tidy up { op method="DELETE" path="/repos/{owner}/{repo}" }`, "can close issue", "can comment issue",
		"can see talk { op issueGetRepoComments }",
	} {
		if _, err := lint(line); err == nil || !strings.Contains(err.Error(), "this is denied at") {
			t.Errorf("%s: got %v", line, err)
		}
	}
	listing, err := lint(`can remove "*"; can add "*"; can close "*"`)
	if err != nil || strings.Count(listing, "\tGET") != strings.Count(listing, "\n") {
		t.Errorf("wildcards gave %v:\n%s", err, listing)
	}
}
