package registry

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"
)

//go:embed site
var site embed.FS

// maxStem leaves room in a file name for what is added to it.
const maxStem = 200

// Directory is a sweep, arranged for readers.
type Directory struct {
	*Sweep
	// Answered has the most tools first.
	Answered   []Listing
	ByCoverage []Group[Listing]
	// Refused has the commonest state first.
	Refused []Group[Server]

	RefusedCount, Tools, Allowed int
}

// Listing is a server that answered, with its guardfile.
type Listing struct {
	Server
	Hints
	Allowed    int
	Stem, Text string
}

// Group is the members that have a name in common.
type Group[T any] struct {
	Name    string
	Members []T
}

// NewDirectory writes each server's guardfile at the sweep's scope, in memory.
func NewDirectory(sweep *Sweep) (*Directory, error) {
	d := &Directory{Sweep: sweep}
	refused, stems := map[string][]Server{}, map[string]bool{}
	for _, s := range sweep.Servers {
		if s.State != stateOK {
			refused[s.State] = append(refused[s.State], s)
			d.RefusedCount++
			continue
		}
		text, _, err := s.guardfile(sweep.Scope, access{})
		if err != nil {
			return nil, fmt.Errorf("%.100q: %w", s.Name, err)
		}
		allowed, _ := sweep.Scope.choose(s.Tools)
		d.Answered = append(d.Answered, Listing{s, countHints(s.Tools), len(allowed), claimStem(stems, s.Name), string(text)})
		d.Tools, d.Allowed = d.Tools+len(s.Tools), d.Allowed+len(allowed)
	}
	slices.SortFunc(d.Answered, func(a, b Listing) int { return cmp.Or(len(b.Tools)-len(a.Tools), cmp.Compare(a.Name, b.Name)) })
	for _, kind := range []string{"declared", "partial", "undeclared"} {
		d.ByCoverage = append(d.ByCoverage, Group[Listing]{kind, slices.DeleteFunc(slices.Clone(d.Answered), func(l Listing) bool { return l.Coverage() != kind })})
	}
	for state, servers := range refused {
		d.Refused = append(d.Refused, Group[Server]{state, servers})
	}
	slices.SortFunc(d.Refused, func(a, b Group[Server]) int {
		return cmp.Or(len(b.Members)-len(a.Members), cmp.Compare(a.Name, b.Name))
	})
	return d, nil
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// claimStem returns a file name that no other server has, whatever the file
// system makes of case. Otherwise a lookalike could replace a server's guardfile.
func claimStem(taken map[string]bool, name string) string {
	stem := unsafeInFileName.ReplaceAllString(strings.ReplaceAll(name, "/", "__"), "_")
	for len(stem) > maxStem || taken[strings.ToLower(stem)] {
		sum := sha256.Sum256([]byte(stem + name))
		stem = fmt.Sprintf("%.*s-%x", maxStem-9, stem, sum[:4])
	}
	taken[strings.ToLower(stem)] = true
	return stem
}

// Write puts the directory in a folder. It removes nothing that is there.
func (d *Directory) Write(folder string) error {
	record, err := json.Marshal(d.Sweep, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	files := map[string][]byte{"sweep.json": append(record, '\n')}
	pages := template.Must(template.ParseFS(site, "site/*"))
	for _, name := range []string{"index.html", "guardfiles.html"} {
		var page bytes.Buffer
		if err := pages.ExecuteTemplate(&page, name, d); err != nil {
			return err
		}
		files[name] = page.Bytes()
	}
	for _, l := range d.Answered {
		files[filepath.Join("guardfiles", l.Stem+".mcp.kdl")] = []byte(l.Text)
	}
	if err := os.MkdirAll(filepath.Join(folder, "guardfiles"), 0o755); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
