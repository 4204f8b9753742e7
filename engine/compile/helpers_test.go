package compile_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func compileText(source string) (*compile.Result, error) {
	return compile.Sources(&beaverv1.Sources{
		Entry:       &beaverv1.File{Name: "t.mcp.kdl", Content: []byte(source)},
		Attachments: []*beaverv1.File{{Name: "w.html", Content: []byte("<p>")}, {Name: "empty.html"}},
	}, compile.Options{})
}

// write puts the files, given as names and texts in turn, in dir. It returns the first one's path.
func write(dir string, files ...string) string {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			panic(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			panic(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func toolNames(policy *beaverv1.Policy) string {
	var names []string
	for _, tool := range policy.GetTools() {
		names = append(names, tool.GetName())
	}
	return strings.Join(names, " ")
}

func wrap(inside string) string {
	return "wrap t {\nbase-url \"api.example\"\nauth none\n" + inside + "\n}\n"
}

func grant(inside string) string { return wrap("can create x {\npath \"/x/{id}\"\n" + inside + "\n}") }

func beside(siblings string) string {
	return wrap(`can get x { path "/x"; query "a" upstream="b" }; can create x { path "/x" }`) + siblings
}
