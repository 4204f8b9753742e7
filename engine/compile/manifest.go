package compile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/manifest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxServerName is the longest name that a control plane takes.
const maxServerName = 64

func isManifest(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

func compileManifest(name string, files *files) (*Result, error) {
	source, err := files.Policy(name)
	if err != nil {
		return new(Result), err
	}
	output, err := manifest.Compile(files.Show(name), source)
	if err != nil {
		return new(Result), err
	}
	return &Result{
		Name: nameFor(output.Policy.GetPersona().GetName(), name), Policy: output.Policy, Warnings: output.Warnings, Places: output.Places,
		Sources: &beaverv1.Sources{Entry: &beaverv1.File{Name: name, Content: source}}, Manifest: &output.Summary,
	}, nil
}

var unfitForAPath = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// nameFor makes what a manifest calls itself fit in a URL. Its file is nearly
// always vurb.yaml, so that name would tell no two apart.
func nameFor(stated, file string) string {
	name := strings.Trim(unfitForAPath.ReplaceAllString(stated, "-"), "._-")
	return cmp.Or(name[:min(len(name), maxServerName)], ServerName(strings.TrimSuffix(file, filepath.Ext(file))))
}
