// Package manifest compiles vurb.yaml manifests to the policy IR.
//
// It checks a file in three stages: its YAML, its shape, and what its parts refer
// to. Each stage reports all that it finds, and one that fails hides the next.
package manifest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	formatVersion = "1.0"
	// serverVersion is what every manifest's server reports, as the format has it.
	serverVersion = "1.0.0"
	maxServerName = 128
)

// Output is a compiled manifest.
type Output struct {
	Policy   *beaverv1.Policy
	Summary  Summary
	Warnings []string
	// Places says where each tool's rules were written.
	Places map[call.ToolRule]diagnostic.Place
}

// Summary is what the file defines, before any of it is grouped or switched off.
type Summary struct {
	Tools                                    []ToolSummary
	Resources, Prompts, Connections, Secrets int
}

// ToolSummary is one tool as its author described it.
type ToolSummary struct{ Name, Tag, Description string }

// compiler holds one compilation. Its steps record faults and go on.
type compiler struct {
	Output
	// references holds the faults of the third stage.
	references diagnostic.List

	secrets     map[string]*beaverv1.DeclaredSecret
	connections map[string]*connection
	settings    settings
	claimed     map[string]*yamltree.Value
}

// Compile compiles a manifest, which errors call name. It reads no secret and
// opens no connection.
func Compile(name string, source []byte) (*Output, error) {
	var faults diagnostic.List
	root := yamltree.Parse(name, source, &faults, hideSecrets)
	switch {
	case faults.Count() > 0:
	case root == nil:
		faults.Errorf(diagnostic.Place{File: &diagnostic.File{Name: name}}, "the file is empty; a manifest needs `version` and `server`")
	case root.Kind != yamltree.Mapping:
		faults.Errorf(root.Place, "a manifest is a mapping with `version` and `server`, not %s", root.Kind)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	c := &compiler{
		Output:  Output{Policy: new(beaverv1.Policy), Places: map[call.ToolRule]diagnostic.Place{}},
		secrets: map[string]*beaverv1.DeclaredSecret{}, connections: map[string]*connection{}, claimed: map[string]*yamltree.Value{},
	}
	c.compileRoot(root)
	if err := cmp.Or(faults.Err(), c.references.Err()); err != nil {
		return nil, err
	}
	c.Warnings = faults.Warnings()
	return &c.Output, nil
}

func (c *compiler) compileRoot(v *yamltree.Value) {
	known := *v
	known.Items = slices.DeleteFunc(slices.Clone(v.Items), holdsOnlyAnchors)
	root := known.AsBlock("version", "server", "secrets", "connections", "tools", "resources", "prompts", "settings")
	if version := root.Need("version"); version != nil && (version.Kind != yamltree.String || version.Text != formatVersion) {
		version.Errorf("must be the string %q; write it with its quotes", formatVersion)
	}
	for _, secret := range root.Get("secrets").AsEntries() {
		c.declareSecret(secret)
	}
	for v := range v.All {
		c.checkSecretReferences(v)
	}
	c.readSettings(root.Get("settings"))
	for _, connection := range root.Get("connections").AsEntries() {
		c.connection(connection)
	}
	var tools []*tool
	for _, item := range root.Get("tools").AsList() {
		tools = append(tools, c.tool(item))
	}
	c.expose(tools)
	for _, item := range root.Get("resources").AsList() {
		c.resource(item)
	}
	for _, item := range root.Get("prompts").AsList() {
		c.prompt(item)
	}
	c.Summary.Resources, c.Summary.Prompts = len(c.Policy.GetResources()), len(c.Policy.GetPrompts())
	c.Summary.Connections, c.Summary.Secrets = len(c.connections), len(c.secrets)
	c.server(root.Need("server"))
}

// holdsOnlyAnchors is true of a top-level `x-` key that is there to be referred to.
func holdsOnlyAnchors(v *yamltree.Value) bool {
	return strings.HasPrefix(v.Name, "x-") && slices.ContainsFunc(slices.Collect(v.All), func(v *yamltree.Value) bool { return v.Anchored })
}

// server comes last, since a capability that is switched off removes what the others added.
func (c *compiler) server(v *yamltree.Value) {
	server := v.AsBlock("name", "description", "instructions", "capabilities")
	name := server.Need("name")
	c.Policy.Persona = &beaverv1.Persona{Name: prose(name), Version: serverVersion, Description: prose(server.Get("description")), JsonErrors: true}
	if length := utf8.RuneCountInString(c.Policy.GetPersona().GetName()); name.Is(yamltree.String) && (length == 0 || length > maxServerName) {
		name.Errorf("must have 1 to %d characters, not %d", maxServerName, length)
	}
	c.Policy.Instructions = prose(server.Get("instructions"))

	capabilities := server.Get("capabilities").AsBlock("tools", "resources", "prompts", "sampling", "elicitation")
	capabilities.Get("sampling").AsFlag(false)
	capabilities.Get("elicitation").AsFlag(false)
	if !capabilities.Get("tools").AsFlag(true) {
		c.Policy.Tools = nil
	}
	if !capabilities.Get("resources").AsFlag(true) {
		c.Policy.Resources, c.Policy.Readers = nil, nil
	}
	if !capabilities.Get("prompts").AsFlag(true) {
		c.Policy.Prompts = nil
	}
}

// refuse records a fault of the third stage.
func (c *compiler) refuse(v *yamltree.Value, format string, args ...any) {
	v.Blame(&c.references, v.Place, format, args...)
}

// claim blames v if another value has already given the same kind of thing its name.
func (c *compiler) claim(v *yamltree.Value, what string) {
	if !v.Is(yamltree.String) {
		return
	}
	if first := c.claimed[what+" "+v.Text]; first != nil {
		c.refuse(v, "the %s `%.128s` is already used at %v; rename one", what, v.Text, first.Place)
		return
	}
	c.claimed[what+" "+v.Text] = v
}
