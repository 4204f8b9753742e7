package compile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/corpustest"
)

func corpusFiles(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(corpustest.Dir(t, "guardfiles"), folder, "*.mcp.kdl"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no guardfiles in %s: %v", folder, err)
	}
	return paths
}

func TestValidCorpus(t *testing.T) {
	for _, path := range corpusFiles(t, "valid") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			clean, err := compile.File(path, compile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			want, err := os.ReadFile(strings.TrimSuffix(path, ".mcp.kdl") + ".tools")
			if got := toolNames(clean.Policy); err != nil || got != strings.Join(strings.Fields(string(want)), " ") {
				t.Errorf("got %s, want %s (%v)", got, want, err)
			}
			text := string(clean.Sources.GetEntry().GetContent())
			windows := strings.ReplaceAll(text, "\n", "\r\n")
			for _, saved := range []string{windows, "\uFEFF" + text, "\uFEFF" + windows, strings.TrimSpace(text)} {
				clean.Sources.Entry.Content = []byte(saved)
				if again, err := compile.Sources(clean.Sources, compile.Options{}); err != nil || !proto.Equal(again.Policy, clean.Policy) {
					t.Errorf("saved as %.40q, it differs (%v)", saved, err)
				}
			}
		})
	}
}

func TestInvalidCorpus(t *testing.T) {
	for _, path := range corpusFiles(t, "invalid") {
		if _, err := compile.File(path, compile.Options{}); err == nil {
			t.Errorf("%s compiled", path)
		}
	}
}
