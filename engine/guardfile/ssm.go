package guardfile

import (
	"fmt"
	"regexp"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/ssm"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// parameterName also takes an ARN, and a version or a label after a colon.
var parameterName = regexp.MustCompile(`^[\w./:-]+$`)

func (c *compiler) compileSSM(n *node) {
	store := &beaverv1.ParameterStore{Region: defaultRegion}
	c.awsResults = map[*grant]string{}
	n.read(
		region(&store.Region),
		needed(once("parameter", func(n *node) {
			if store.Parameter = n.name(); !n.failed && !parameterName.MatchString(store.GetParameter()) {
				n.errorf("this is not the exact name of a parameter; write one such as `/forgejo/read-token`")
			}
		})),
		needed(many("can", func(n *node) { c.parameterGetter(n, store) })),
	)
	c.policy.Upstreams = append(c.policy.Upstreams, &beaverv1.Upstream{Name: awsUpstream, Kind: &beaverv1.Upstream_Ssm{Ssm: store}})
}

func (c *compiler) parameterGetter(n *node, store *beaverv1.ParameterStore) {
	g := c.awsGrant(n)
	if g == nil {
		return
	}
	if g.verb != "get" || g.resource == wildcard {
		n.errorf("a parameter can only be read; write `can get parameter`, or `can get NAME` for a tool with no argument")
		return
	}
	g.tool.Description = fmt.Sprintf("Read the parameter %s, decrypted.", store.GetParameter())
	g.tool.Action = &beaverv1.Tool_Ssm{Ssm: &beaverv1.ParameterRead{Upstream: awsUpstream}}
	if g.operation = "GetParameter"; g.resource == "parameter" {
		c.awsInput(g, "name", true, fmt.Sprintf("The parameter's name. Only %s is allowed.", store.GetParameter()))
	}
	c.serveAWS(g, ssm.OutputSchema)
}
