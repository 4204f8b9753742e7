package guardfile

import (
	"regexp"
	"strings"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	awsUpstream   = "aws"
	defaultRegion = "us-east-1"
)

var regionName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

func region(name *string) step {
	return once("region", func(n *node) {
		if *name = n.name(); !n.failed && !regionName.MatchString(*name) {
			n.errorf("this is not the name of a region; write one such as `%s`", defaultRegion)
		}
	})
}

// awsGrant reads a `can`, which takes no block. It returns nil after a fault.
func (c *compiler) awsGrant(n *node) *grant {
	words := n.words(2, 2, "VERB RESOURCE")
	if words == nil {
		return nil
	}
	g := newGrant(&sentence{node: n, verb: words[0], resource: words[1]}, underscores.Replace(words[1]))
	g.reads, g.operation = g.verb != "put", g.tool.GetName()
	g.tool.Hints = &beaverv1.Hints{ReadOnly: g.reads, Idempotent: g.reads, OpenWorld: true}
	g.tool.Shaping.Presentation = beaverv1.Presentation_PRESENTATION_OBJECT
	return g
}

var underscores = strings.NewReplacer("-", "_")

func (c *compiler) awsInput(g *grant, name string, required bool, description string) *beaverv1.Schema {
	input := &beaverv1.Schema{Type: beaverv1.Type_TYPE_STRING, Description: description}
	c.declare(g, g.node, &beaverv1.Property{Name: name, Schema: input, Required: required})
	return input
}

func (c *compiler) serveAWS(g *grant, outputSchema string) {
	if c.serve(g.node, g.tool) {
		c.grants, c.offered = append(c.grants, g), append(c.offered, g)
		c.grantsNamed[g.tool.GetName()], c.awsResults[g] = g, outputSchema
	}
}

// listAWSTools closes each tool's schemas, and refuses the siblings that would do
// nothing to it.
func (c *compiler) listAWSTools() {
	if c.awsResults == nil {
		return
	}
	for _, n := range c.root.named("forward-header", "oauth2-client", "limit", "select", "reject-empty") {
		if !n.failed {
			n.errorf("`%s` would do nothing to the tools of SSM or S3, whose requests and results are fixed; remove it", n.Name)
		}
	}
	for g, output := range c.awsResults {
		if g.tool.GetShaping().GetRedactions() != nil {
			output = "" // What is hidden may no longer have its type.
		}
		hints := g.tool.GetHints()
		annotations, _ := json.Marshal(map[string]bool{ // Booleans always encode.
			"readOnlyHint": hints.GetReadOnly(), "idempotentHint": hints.GetIdempotent(), "destructiveHint": false, "openWorldHint": true,
		}, json.Deterministic(true))
		g.tool.Listing = &beaverv1.Listing{
			InputSchemaJson:  string(call.MembersOf(schema.Publish(g.tool.GetInput())).With("additionalProperties", []byte("false")).AppendObject(nil)),
			OutputSchemaJson: output, AnnotationsJson: string(annotations),
		}
	}
}
