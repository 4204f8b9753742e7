// Package manifest compiles vurb.yaml manifests to the policy IR.
//
// It checks a file in three stages: its YAML, its shape, and what its parts refer
// to. Each stage reports all that it finds, and one that fails hides the next.
package manifest

import (
	"cmp"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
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
	Places map[ToolRule]diagnostic.Place
}

// ToolRule names one rule of one tool. The zero Rule stands for the tool itself.
type ToolRule struct {
	Tool string
	call.Rule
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
	claimed     map[string]*value
}

// Compile compiles a manifest, which errors call name. It reads no secret and
// opens no connection.
func Compile(name string, source []byte) (*Output, error) {
	root, doc := parse(name, source)
	if err := doc.faults.Err(); err != nil {
		return nil, err
	}
	c := &compiler{
		Output:  Output{Policy: new(beaverv1.Policy), Places: map[ToolRule]diagnostic.Place{}},
		secrets: map[string]*beaverv1.DeclaredSecret{}, connections: map[string]*connection{}, claimed: map[string]*value{},
	}
	c.compileRoot(root)
	if err := cmp.Or(doc.faults.Err(), c.references.Err()); err != nil {
		return nil, err
	}
	c.Warnings = doc.faults.Warnings()
	return &c.Output, nil
}

// ServerName returns what a manifest calls its server, or "" if it does not say.
func ServerName(source []byte) string {
	root, _ := parse("", source)
	return block{block{root}.get("server")}.get("name").string()
}

func (c *compiler) compileRoot(v *value) {
	root := v.without(holdsOnlyAnchors).mapping("version", "server", "secrets", "connections", "tools", "resources", "prompts", "settings")
	if version := root.need("version"); version != nil && (version.kind != text || version.text != formatVersion) {
		version.errorf("must be the string %q; write it with its quotes", formatVersion)
	}
	for _, secret := range root.get("secrets").entries() {
		c.declareSecret(secret)
	}
	c.checkSecretReferences(v)
	c.readSettings(root.get("settings"))
	for _, connection := range root.get("connections").entries() {
		c.connection(connection)
	}
	var tools []*tool
	for _, item := range root.get("tools").list() {
		tools = append(tools, c.tool(item))
	}
	c.expose(tools)
	for _, item := range root.get("resources").list() {
		c.resource(item)
	}
	for _, item := range root.get("prompts").list() {
		c.prompt(item)
	}
	c.Summary.Resources, c.Summary.Prompts = len(c.Policy.GetResources()), len(c.Policy.GetPrompts())
	c.Summary.Connections, c.Summary.Secrets = len(c.connections), len(c.secrets)
	c.server(root.need("server"))
}

// server comes last, since a capability that is switched off removes what the others added.
func (c *compiler) server(v *value) {
	server := v.mapping("name", "description", "instructions", "capabilities")
	name := server.need("name")
	c.Policy.Persona = &beaverv1.Persona{Name: name.prose(), Version: serverVersion, Description: server.get("description").prose(), JsonErrors: true}
	if length := utf8.RuneCountInString(c.Policy.GetPersona().GetName()); name.is(text) && (length == 0 || length > maxServerName) {
		name.errorf("must have 1 to %d characters, not %d", maxServerName, length)
	}
	c.Policy.Instructions = server.get("instructions").prose()

	capabilities := server.get("capabilities").mapping("tools", "resources", "prompts", "sampling", "elicitation")
	capabilities.get("sampling").flag(false)
	capabilities.get("elicitation").flag(false)
	if !capabilities.get("tools").flag(true) {
		c.Policy.Tools = nil
	}
	if !capabilities.get("resources").flag(true) {
		c.Policy.Resources, c.Policy.Readers = nil, nil
	}
	if !capabilities.get("prompts").flag(true) {
		c.Policy.Prompts = nil
	}
}

// refuse records a fault of the third stage.
func (c *compiler) refuse(v *value, format string, args ...any) {
	v.blame(&c.references, v.place, format, args...)
}

// claim blames v if another value has already given the same kind of thing its name.
func (c *compiler) claim(v *value, what string) {
	if !v.is(text) {
		return
	}
	if first := c.claimed[what+" "+v.text]; first != nil {
		c.refuse(v, "the %s `%.128s` is already used at %v; rename one", what, v.text, first.place)
		return
	}
	c.claimed[what+" "+v.text] = v
}
