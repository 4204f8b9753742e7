package proxy

import (
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxReferences bounds the work that one schema can cause.
const maxReferences = 64

// Contract is what a call is held to, given the tool's accepted definition.
type Contract struct {
	// Input refuses undeclared arguments. Their values are the upstream's to judge.
	Input *schema.Validator

	definition *mcpclient.Tool
	controls   *beaverv1.Controls
	declared   []string
	// open is set when the schema takes arguments that it does not name.
	open    bool
	mirrors []mirror

	refusal *call.Failure
	// missing is set when the refusal is for a mistake in the policy, not for a change upstream.
	missing bool
}

func newContract(tool *beaverv1.Tool, definition *mcpclient.Tool) *Contract {
	c := &Contract{definition: definition, controls: tool.GetControls()}
	root := rawjson.Member(definition.JSON, "inputSchema")
	c.open = !c.declare(root, root, map[string]bool{}) || c.open
	if !c.findMirrors(root, nil) {
		c.refusal = call.Failf(call.Unavailable, "%s is refused: an `x-mcp-header` in its schema is not a header's name, or is given twice", tool.GetName())
	}
	// The name is then misspelt, and the real argument would be the caller's to choose.
	for _, pin := range c.controls.GetPins() {
		if !c.allows(pin.GetArgument()) {
			c.refusal, c.missing = call.Failf(call.Unavailable, "%s is refused: it has no argument %q to pin", tool.GetName(), pin.GetArgument()), true
		}
	}

	input := &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT}
	if c.open {
		input.Undeclared = beaverv1.Undeclared_UNDECLARED_KEEP
	}
	slices.Sort(c.declared)
	c.declared = slices.Compact(c.declared)
	for _, name := range c.declared {
		input.Properties = append(input.Properties, &beaverv1.Property{Name: name})
	}
	var err error
	if c.Input, err = schema.Compile(input); err != nil {
		c.refusal = call.Failf(call.Unavailable, "%s is refused: its schema cannot be read: %v", tool.GetName(), err)
	}
	return c
}

// declare gathers the arguments that a schema or any of its branches names, and
// reports whether it has a list of them at all. followed holds the references met so far.
func (c *Contract) declare(root, s []byte, followed map[string]bool) (lists bool) {
	if rawjson.Kind(s) != '{' {
		return false
	}
	for keyword, value := range rawjson.Members(s) {
		switch string(keyword) {
		case "properties":
			if rawjson.Kind(value) == '{' {
				lists = true
				for name := range rawjson.Members(value) {
					c.declared = append(c.declared, string(name))
				}
			}
		case "additionalProperties":
			lists, c.open = true, c.open || rawjson.Kind(value) != 'f'
		case "patternProperties":
			c.open = true
		case "$ref":
			if reference := rawjson.Text(value); len(followed) == maxReferences {
				c.open = true
			} else if !followed[reference] {
				followed[reference] = true
				target := resolve(root, reference)
				lists = c.declare(root, target, followed) || lists
				c.open = c.open || target == nil
			}
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "then", "else"} {
		for branch := range rawjson.Each(rawjson.Member(s, keyword)) {
			lists = c.declare(root, branch, followed) || lists
		}
	}
	return lists
}

// resolve returns the part of a schema that a reference points to, or nil if that is elsewhere.
func resolve(root []byte, reference string) []byte {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return nil
	}
	for key := range jsontext.Pointer("/" + pointer).Tokens() {
		root = rawjson.Member(root, key)
	}
	return root
}

func (c *Contract) allows(argument string) bool {
	return c.open || slices.Contains(c.declared, argument)
}

// Restrictions returns those that bind a call: for each argument that the tool
// declares, and for any other that the call has.
func (c *Contract) Restrictions(arguments call.Arguments) (binding control.Restrictions) {
	for _, rule := range c.controls.GetRestrictions() {
		if name := rule.GetArgument().GetKeys()[0]; slices.Contains(c.declared, name) || arguments.Get(name) != nil {
			binding = append(binding, rule)
		}
	}
	return binding
}

// refuseLookalikes keeps "Owner" from going unchecked to an upstream that would read it as "owner".
func (c *Contract) refuseLookalikes(arguments call.Arguments) error {
	if !c.open {
		return nil
	}
	var guarded []string
	for _, rule := range c.controls.GetRestrictions() {
		guarded = append(guarded, rule.GetArgument().GetKeys()[0])
	}
	for _, pin := range c.controls.GetPins() {
		guarded = append(guarded, pin.GetArgument())
	}
	for _, argument := range arguments {
		for _, name := range guarded {
			if argument.Name != name && strings.EqualFold(argument.Name, name) {
				return call.Failf(call.BadArguments, "the call has the argument %.100q; write it as %q", argument.Name, name)
			}
		}
	}
	return nil
}
