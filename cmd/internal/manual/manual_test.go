package manual

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestManual(t *testing.T) {
	p := build(t)
	var pages []*page
	for _, name := range slices.Sorted(maps.Keys(p.sources)) {
		if path.Ext(name) == ".md" && path.Base(path.Dir(name)) != "agents" {
			pages = append(pages, parsePage(name, []byte(p.sources[name])))
		}
	}
	if len(pages) < 10 {
		t.Fatalf("only %d pages were found", len(pages))
	}
	for _, in := range pages {
		t.Run(in.path, func(t *testing.T) {
			t.Parallel()
			for _, fault := range p.check(t, in) {
				t.Error(fault)
			}
		})
	}
	t.Run("help", func(t *testing.T) { checkHelp(t, p, pages) })
	t.Run("mentions", func(t *testing.T) { checkMentions(t, p) })

	wrong, err := txtar.ParseFile("testdata/wrong.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range wrong.Files {
		t.Run("wrong/"+file.Name, func(t *testing.T) {
			t.Parallel()
			if faults := p.check(t, parsePage("docs/wrong.md", file.Data)); len(faults) != 1 || !strings.Contains(faults[0], file.Name) {
				t.Errorf("the faults are %q", faults)
			}
		})
	}
}

func build(t *testing.T) *product {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	p := &product{root: root, bin: t.TempDir(), programs: &command{children: map[string]*command{}}}
	if p.sources, err = readSources(root); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", p.bin, "./cmd/...")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"mcp-beaver", "beaverctl", "beaver-bench"} {
		if p.programs.children[program], err = readHelp(p.bin, program); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// check stops at the first block that fails, since later ones depend on it.
func (p *product) check(t *testing.T, in *page) []string {
	if p.checkNames(in); len(in.blocks) == 0 {
		return in.faults
	}
	s := p.newSession(t)
	for _, b := range in.blocks {
		if err := s.follow(b); err != nil {
			in.faultf(b.line, "%v", err)
			break
		}
	}
	return in.faults
}

// checkHelp wants each command in the manual, with examples that are right and flags that explain themselves.
func checkHelp(t *testing.T, p *product, pages []*page) {
	named := map[*command]bool{}
	for _, in := range pages {
		for _, piece := range in.code() {
			for _, words := range invocations(piece.text) {
				used, _ := p.programs.find(words)
				named[used] = true
			}
		}
	}
	for _, c := range p.programs.all() {
		if c.flags == nil {
			continue
		}
		faults := p.programs.unknown(c.examples)
		forUsers := c.path[0] != "beaver-bench"
		if forUsers && !named[c] && len(c.children) == 0 {
			faults = append(faults, "no page names it")
		}
		if forUsers && c.examples == "" {
			faults = append(faults, "it has no example")
		}
		for flag, description := range c.flags {
			if meaning, _, _ := strings.Cut(description, "(default"); len(strings.Fields(meaning)) < 3 {
				faults = append(faults, fmt.Sprintf("%q does not explain %s", meaning, flag))
			}
		}
		for _, fault := range faults {
			t.Errorf("%s: %s", c, fault)
		}
	}
}

var pageMention = regexp.MustCompile(`docs/[a-z]+\.md(#[\w-]+)?`)

// checkMentions covers the pages that other files point to, and the commands in the examples' comments.
func checkMentions(t *testing.T, p *product) {
	for name, source := range p.sources {
		var faults []string
		if strings.HasPrefix(name, "examples/") {
			faults = p.programs.unknown(source)
		}
		if strings.Contains(source, "docs/") && !strings.HasSuffix(name, "_test.go") {
			for _, link := range pageMention.FindAllString(source, -1) {
				if why := p.broken(link); why != "" {
					faults = append(faults, why)
				}
			}
		}
		for _, fault := range faults {
			t.Errorf("%s: %s", name, fault)
		}
	}
}
