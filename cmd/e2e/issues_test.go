//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"testing"
)

// widgets returns the arguments that name acme/widgets, with more laid over them.
func widgets(more args) args {
	all := args{"owner": "acme", "repo": "widgets"}
	maps.Copy(all, more)
	return all
}

// workAnIssue takes a new issue through every tool of the example, then asks
// Gitea directly whether it all happened.
func (f forge) workAnIssue(t *testing.T, s session) {
	offered := toolNames(t, s)
	for _, tool := range exampleTools {
		if !slices.Contains(offered, tool) {
			t.Fatalf("%s is not among the tools %v", tool, offered)
		}
	}

	const text = "Größe \"日本語\" <b>&</b> C:\\temp\n\tsecond line 🦫"
	created := call[issue](t, s, "create_issue", widgets(args{"title": t.Name(), "body": text}))
	want := issue{Number: created.Number, Title: t.Name(), Body: text, State: "open"}
	if created != want {
		t.Fatalf("created %+v, want %+v", created, want)
	}
	index := strconv.Itoa(created.Number)

	if got := call[issue](t, s, "get_issue", widgets(args{"index": index})); got != want {
		t.Errorf("read %+v, want %+v", got, want)
	}
	if open := call[[]issue](t, s, "list_issue", widgets(args{"state": "open"})); !slices.Contains(open, want) {
		t.Errorf("the open issues are %+v, without %+v", open, want)
	}
	posted := call[comment](t, s, "comment_issue", widgets(args{"index": index, "body": text}))

	want.State = "closed"
	if got := call[issue](t, s, "close_issue", widgets(args{"index": index})); got != want {
		t.Errorf("closing gave %+v, want %+v", got, want)
	}
	if closed := call[[]issue](t, s, "list_issue", widgets(args{"state": "closed"})); !slices.Contains(closed, want) {
		t.Errorf("the closed issues are %+v, without %+v", closed, want)
	}

	var (
		stored   issue
		comments []comment
	)
	path := fmt.Sprintf("/repos/acme/widgets/issues/%d", created.Number)
	f.request(t, http.MethodGet, path, "", &stored)
	f.request(t, http.MethodGet, path+"/comments", "", &comments)
	if stored != want || !slices.Equal(comments, []comment{{ID: posted.ID, Body: text}}) {
		t.Errorf("Gitea holds %+v with comments %+v", stored, comments)
	}
}
