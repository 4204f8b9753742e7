package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// product is what the pages describe.
type product struct {
	root, bin string
	// programs has each as a child.
	programs *command
	// sources has the text of each file, by its path from the root.
	sources map[string]string
}

// readSources also tells go test's cache what the programs were built from.
func readSources(root string) (map[string]string, error) {
	sources := map[string]string{}
	return sources, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "bin", "dist", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular():
			content, err := os.ReadFile(path.Join(root, name))
			sources[name] = string(content)
			return err
		}
		return nil
	})
}

// broken says what is wrong with a link whose path starts at the root, or "".
func (p *product) broken(link string) string {
	file, anchor, anchored := strings.Cut(link, "#")
	if _, err := os.Stat(path.Join(p.root, file)); err != nil {
		return "there is no " + file
	}
	if anchored && !parsePage(file, []byte(p.sources[file])).anchors[anchor] {
		return fmt.Sprintf("%s has no heading #%s", file, anchor)
	}
	return ""
}

var (
	sourcePath = regexp.MustCompile(`^(?:\.ci|cmd|controlplane|dataplane|deploy|docs|engine|examples|proto)/[\w./@-]*$`)
	variable   = regexp.MustCompile(`\b(?:MCP_)?BEAVER_[A-Z_]*[A-Z]\b`)
	makeTarget = regexp.MustCompile(`^make ([a-z][\w-]*)`)
)

// checkNames finds the links, paths, commands, flags, variables and targets that do not exist.
func (p *product) checkNames(in *page) {
	for _, link := range in.links {
		if anchor, here := strings.CutPrefix(link.text, "#"); here && !in.anchors[anchor] {
			in.faultf(link.line, "this page has no heading #%s", anchor)
		} else if !here && !strings.Contains(link.text, "://") {
			if why := p.broken(path.Join(path.Dir(in.path), link.text)); why != "" {
				in.faultf(link.line, "%s", why)
			}
		}
	}
	for _, piece := range in.code() {
		for _, fault := range p.unknown(piece.text) {
			in.faultf(piece.line, "%s", fault)
		}
	}
}

func (p *product) unknown(code string) []string {
	faults := p.programs.unknown(code)
	// Another program's flag is written after that program's name.
	if flag := flagWord.FindString(code); strings.HasPrefix(flag, "--") &&
		!slices.ContainsFunc(p.programs.all(), func(c *command) bool { return c.flags[flag] != "" }) {
		faults = append(faults, "no command has the flag "+flag)
	}
	if sourcePath.MatchString(code) && p.broken(code) != "" {
		faults = append(faults, p.broken(code))
	}
	for _, name := range variable.FindAllString(code, -1) {
		if !p.inGo(`"` + name + `"`) {
			faults = append(faults, "nothing reads the variable "+name)
		}
	}
	if target := makeTarget.FindStringSubmatch(code); target != nil &&
		!strings.Contains(p.sources["Makefile"]+p.sources["deploy/targets.mk"], "\n"+target[1]+":") {
		faults = append(faults, "make has no target "+target[1])
	}
	return faults
}

func (p *product) inGo(text string) bool {
	for name, source := range p.sources {
		if path.Ext(name) == ".go" && strings.Contains(source, text) {
			return true
		}
	}
	return false
}
