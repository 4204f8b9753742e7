// Package compile turns a policy file of any format into the IR.
package compile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/guardfile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/manifest"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// DefaultMaxSourceBytes is the default limit on one policy file.
const DefaultMaxSourceBytes = 4 << 20

// Options configure a compilation. The zero value has the defaults.
type Options struct {
	MaxSourceBytes int64
	// MaxDocumentBytes bounds an API document, once unpacked.
	MaxDocumentBytes int64
	// Manifest reads the file as a manifest, whatever its name.
	Manifest bool
}

// WithDefaults fills in the limits that are not set.
func (o Options) WithDefaults() Options {
	o.MaxSourceBytes, o.MaxDocumentBytes = cmp.Or(o.MaxSourceBytes, DefaultMaxSourceBytes), cmp.Or(o.MaxDocumentBytes, openapi.DefaultMaxBytes)
	return o
}

// Result is a compiled policy.
type Result struct {
	// Name is the server's: what the policy calls itself, or else ServerName.
	Name   string
	Policy *beaverv1.Policy
	// Sources compile to the same policy anywhere. Their entry inherits nothing.
	Sources  *beaverv1.Sources
	Warnings []string
	// Paths are the files that were looked for on disk.
	Paths []string
	// Places says where each tool's rules were written.
	Places map[call.ToolRule]diagnostic.Place
	// Manifest is nil for any other format.
	Manifest *manifest.Summary
}

// File compiles the policy at path. Even after an error, the result has its Paths.
func File(path string, o Options) (*Result, error) {
	info, _ := os.Stat(path) // Reading it will say why not.
	if info != nil && info.IsDir() {
		return new(Result), fmt.Errorf("%s is a directory; give a policy file. A gateway's config is for `up`, `lint` and `beaverctl push`", path)
	}
	disk := &folder{dir: filepath.Dir(path)}
	result, err := run(filepath.Base(path), disk, o)
	if result.Paths = disk.paths; err != nil && info != nil && info.Mode().IsRegular() { // A pipe cannot be read again.
		err = orMistaken(err, path)
	}
	return result, err
}

// Sources compiles a policy that has been sent, and reads nothing from disk.
func Sources(sources *beaverv1.Sources, o Options) (*Result, error) {
	return run(sources.GetEntry().GetName(), bundle{sources}, o)
}

func run(name string, from store, o Options) (*Result, error) {
	files := newFiles(from, o)
	if o.Manifest || isManifest(name) {
		return compileManifest(name, files)
	}
	output, err := guardfile.Compile(name, files)
	if err != nil {
		return new(Result), err
	}
	sources := &beaverv1.Sources{Entry: &beaverv1.File{Name: name, Content: output.Flat}}
	for _, name := range slices.Sorted(maps.Keys(files.attached)) {
		sources.Attachments = append(sources.Attachments, &beaverv1.File{Name: name, Content: files.attached[name]})
	}
	return &Result{Name: ServerName(name), Policy: output.Policy, Sources: sources, Warnings: output.Warnings, Places: output.Places}, nil
}

// ServerName returns the name that a guardfile's path gives its server.
func ServerName(path string) string { return cmp.Or(ir.Stem(filepath.Base(path)), "mcp-beaver") }

// Redact returns a policy file without the credentials that are written in it.
func Redact(file *beaverv1.File) []byte {
	if isManifest(file.GetName()) {
		return manifest.Redact(file.GetContent())
	}
	return guardfile.Redact(file.GetContent())
}
