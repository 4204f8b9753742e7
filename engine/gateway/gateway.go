// Package gateway compiles a config directory: config.yaml, agents, policies and env.
package gateway

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The names of a directory's files.
const (
	ConfigFile = "config.yaml"
	EnvFile    = "env"
	// settingsFile goes with a push. It has the variables that were needed to compile it.
	settingsFile = "settings.json"
)

// Result is a compiled directory.
type Result struct {
	Gateway *beaverv1.Gateway
	// Environment has the env file's entries that the gateway refers to.
	Environment map[string]string
	Process     Process
	// Sources compile to the same gateway anywhere.
	Sources  *beaverv1.Sources
	Warnings []string
	// Paths are the files and folders that were looked for on disk.
	Paths []string
}

type compiler struct {
	result *Result
	faults diagnostic.List
	dir    string

	getenv  func(name string) string
	envFile map[string]string
	// settings are the variables that have been read to compile.
	settings map[string]string
	// readers has, for each variable, the servers that refer to it. reader is the
	// server being compiled, and "" is the rest of the file.
	readers map[string][]string
	reader  string

	policies map[string]bool
	declared map[string]bool   // orgs
	agents   map[string]string // the file of each
	defaults beaverv1.Agent
}

// Sources compiles a directory that has been sent. It reads no disk and no environment.
func Sources(sources *beaverv1.Sources) (*Result, error) {
	var settings map[string]string
	for _, file := range sources.GetAttachments() {
		if file.GetName() == settingsFile {
			_ = json.Unmarshal(file.GetContent(), &settings) // Whatever is missing is reported where it is needed.
		}
	}
	return newCompiler("", func(name string) string { return settings[name] }).compile(sources)
}

func newCompiler(dir string, getenv func(string) string) *compiler {
	return &compiler{
		dir: dir, getenv: getenv, result: &Result{Gateway: new(beaverv1.Gateway), Environment: map[string]string{}},
		envFile: map[string]string{}, settings: map[string]string{}, readers: map[string][]string{},
		agents: map[string]string{}, policies: map[string]bool{},
	}
}

func (c *compiler) compile(sources *beaverv1.Sources) (*Result, error) {
	g := c.result.Gateway
	each := func(folder string, compile func(name string, text []byte)) {
		for _, file := range sources.GetAttachments() {
			if path.Dir(file.GetName()) == folder || file.GetName() == folder {
				compile(file.GetName(), c.decode(file))
			}
		}
	}
	each(EnvFile, c.env)
	each("policies", func(file string, text []byte) {
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		if c.policies[name] {
			c.fileErrorf(file, "another file is the policy `%s` too; keep one", name)
		}
		root := c.parse(file, text)
		if root.Value == nil {
			c.faults.Warnf(c.wholeFile(file), "it has no rules, so it restricts nothing")
		}
		c.policies[name], g.Policies = true, append(g.Policies, root.policy(name))
	})
	c.config(c.parse(ConfigFile, c.decode(sources.GetEntry())))
	each("agents", c.agent)
	slices.SortFunc(g.Agents, func(a, b *beaverv1.Agent) int { return cmp.Compare(a.GetId(), b.GetId()) })
	c.result.Warnings = c.faults.Warnings()
	return c.result, c.faults.Err()
}

// decode returns a file as UTF-8 with plain line ends, however it was saved.
func (c *compiler) decode(file *beaverv1.File) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), file.GetContent())
	if !utf8.Valid(text) {
		c.fileErrorf(file.GetName(), "it is not UTF-8 text; save it as that")
		return nil
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
}

func (c *compiler) variable(name string) string { return cmp.Or(c.getenv(name), c.envFile[name]) }

func (c *compiler) show(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

func (c *compiler) wholeFile(name string) diagnostic.Place {
	return diagnostic.Place{File: &diagnostic.File{Name: c.show(name)}}
}

func (c *compiler) fileErrorf(name, format string, args ...any) {
	c.faults.Errorf(c.wholeFile(name), format, args...)
}
