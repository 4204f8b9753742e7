package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"text/template"
)

//go:embed formula.rb.tmpl
var formulaText string

var formulaTemplate = template.Must(template.New("formula").Parse(formulaText))

type formula struct {
	Summary, Repository, Version string
	// Downloads are keyed by Homebrew's name for the system.
	Downloads map[string][]download
}

type download struct{ CPU, URL, SHA256 string }

var homebrewNames = map[string]string{"darwin": "macos", "linux": "linux", "amd64": "intel", "arm64": "arm"}

func (r *release) writeArchives(url string) error {
	url = strings.TrimRight(cmp.Or(url, "https://"+repository+"/releases/download/v"+r.version), "/")
	brew := formula{summary, repository, r.version, map[string][]download{}}
	var sums, ruby bytes.Buffer
	for _, p := range r.platforms {
		folder := strings.Join([]string{"mcp-beaver", r.version, p.OS, p.Arch}, "_")
		archive, err := r.archive(p, folder)
		if err != nil {
			return err
		}
		name, sum := folder+".tar.gz", fmt.Sprintf("%x", sha256.Sum256(archive))
		if err := r.write(name, archive); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%s  %s\n", sum, name)
		system := homebrewNames[p.OS]
		brew.Downloads[system] = append(brew.Downloads[system], download{homebrewNames[p.Arch], url + "/" + name, sum})
	}
	if err := formulaTemplate.Execute(&ruby, brew); err != nil {
		return err
	}
	if err := r.write("mcp-beaver.rb", ruby.Bytes()); err != nil {
		return err
	}
	return r.write("SHA256SUMS", sums.Bytes())
}

func (r *release) archive(p platform, folder string) ([]byte, error) {
	texts, err := readFiles(folder, 0o644, "LICENSE", "deploy/systemd/mcp-beaver@.service")
	if err != nil {
		return nil, err
	}
	binaries, err := r.build(p, folder)
	if err != nil {
		return nil, err
	}
	plain, err := tarOf(append(texts, binaries...))
	return r.compress(plain), err
}
