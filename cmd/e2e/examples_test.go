//go:build e2e

package e2e

import (
	"net/http"
	"testing"
)

func TestForgejoExamplesWorkOnGitea(t *testing.T) {
	t.Parallel()
	forge := startForge(t)
	var ignored struct{}
	forge.request(t, http.MethodPost, "/orgs/acme/repos", `{"name":"tools","auto_init":true}`, &ignored)
	forge.request(t, http.MethodPost, "/repos/acme/tools/contents/CHANGELOG.md", `{"content":"IyAxLjA="}`, &ignored)
	forge.request(t, http.MethodPost, "/repos/acme/tools/labels", `{"name":"bug","color":"ee0701"}`, &ignored)
	forge.request(t, http.MethodPost, "/repos/acme/tools/releases", `{"tag_name":"v1"}`, &ignored)
	const repo = `{"owner":"acme","repo":"tools"`

	chores := toolAPI{url: "http://" + serve(t, "../../examples/controls.mcp.kdl", forge.env()...)}
	chores.expect(t, "get_changelog", repo+`}`, http.StatusOK, `"result":"# 1.0"`)
	chores.expect(t, "create_release", repo+`,"tag_name":"v2","body":" "}`, http.StatusBadRequest, "must not be empty")
	chores.expect(t, "create_release", repo+`,"tag_name":"v2","body":"Notes."}`, http.StatusOK, `"tag_name":"v2","draft":true}`)
	chores.expect(t, "list_release", repo+`}`, http.StatusOK, `"items":{"result":1}`)
	chores.expect(t, "delete_release", repo+`,"id":"1"}`, http.StatusPreconditionRequired, "confirm")

	labels := toolAPI{url: "http://" + serve(t, "../../examples/app/labels.mcp.kdl", forge.env()...)}
	labels.expect(t, "list_label", repo+`}`, http.StatusOK, `[{"name":"bug","color":"ee0701"}]`)
}
