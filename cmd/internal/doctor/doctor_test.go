package doctor

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func TestWhatMatchesNoToolDrawsAWarning(t *testing.T) {
	server := httptest.NewServer((&mcptest.Server{Kind: mcptest.Modern}).Offer(mcptest.Tool("purge"), mcptest.Tool("send")))
	defer server.Close()
	dir := t.TempDir()
	config := fmt.Sprintf("mcp: {s: {url: %q, gated: [purge, sned]}}\ndefaults: {policy: {deny: [ss/purge, s/purg, s/pu*, '*/x']}}", server.URL)
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600),
		os.Mkdir(filepath.Join(dir, "agents"), 0o700), os.WriteFile(filepath.Join(dir, "agents", "desk.md"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, finding := range Examine(t.Context(), Options{Dir: dir, Data: filepath.Join(dir, "data"), MaxSourceBytes: 1 << 20}) {
		if finding.Status != OK {
			got = append(got, finding.Status+" "+finding.Detail)
		}
	}
	want := []string{
		"warn `gated` has sned, which matches no tool",
		"warn `gated` leaves out these, which may write: send",
		"warn ss/purge names no server of config.yaml, so it binds only a pushed or added one",
		"warn s/purg matches no tool",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
