//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/demo"
)

var appHost = component.NpmFolder("cmd/e2e/apphost")

// BEAVER_SCREENSHOT names a file in which to keep the picture.
func TestWidgetWorksInChromiumOnAPushedWorker(t *testing.T) {
	t.Parallel()
	host, err := appHost()
	if err != nil {
		t.Fatal(err)
	}
	chromium, err := component.Chromium()
	if err != nil {
		t.Fatal(err)
	}
	tracker := httptest.NewServer(demo.NewTracker("tracker-token"))
	t.Cleanup(tracker.Close)
	f := startFleet(t, demo.URLVariable+"="+tracker.URL, demo.TokenVariable+"=tracker-token")

	dir := t.TempDir()
	guardfile, err := demo.WriteFiles(dir)
	if err != nil {
		t.Fatal(err)
	}
	to := f.push(t, guardfile, "tracker").at(f.balancer)
	// The workers must have the widget from the push alone.
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}

	screenshot := cmp.Or(os.Getenv("BEAVER_SCREENSHOT"), filepath.Join(t.TempDir(), "widget.png"))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	run(t, component.Node.Command(ctx, filepath.Join(host, "drive.js"), chromium, to.URL, to.Token, screenshot))

	type trackedIssue struct{ Title, State string }
	s := goModern.connect(t, to)
	for number, want := range map[string]trackedIssue{
		"2": {"Stock willow before the frost", "closed"},
		"6": {"Tell the otters about the new pond", "open"},
	} {
		if got := call[trackedIssue](t, s, "get_issue", args{"project": "dam", "number": number}); got != want {
			t.Errorf("after the clicks, issue %s is %+v, want %+v", number, got, want)
		}
	}
}
