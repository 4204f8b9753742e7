package guardfile

import (
	"fmt"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const infoToolName = "mcp_beaver_info"

func fixedTool(name, title, description string) *beaverv1.Tool {
	return &beaverv1.Tool{
		Name: name, Title: title, Description: description,
		Hints: &beaverv1.Hints{ReadOnly: true, Idempotent: true},
		Input: &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT},
	}
}

func (c *compiler) serverInfo(n *node) {
	if len(n.Args) > 0 {
		n.choice("disabled")
	} else if name := n.option("name"); name != "" {
		c.serveInfo(n, name)
	} else {
		c.serveInfo(n, infoToolName)
	}
}

func (c *compiler) defaultServerInfo() {
	if !c.root.has("server-info") {
		c.serveInfo(newNode(c.root.tier, &kdl.Node{Name: "server-info"}), infoToolName)
	}
}

func (c *compiler) serveInfo(n *node, name string) {
	tool := fixedTool(name, "Server info", "Report this server's name and the tools that it offers. It contacts no upstream.")
	tool.Action = &beaverv1.Tool_ServerInfo{ServerInfo: new(beaverv1.ServerInfo)}
	c.serve(n, tool)
}

func (c *compiler) withhold(n *node) {
	name, rule := n.name(), new(beaverv1.Withheld)
	n.read(
		needed(once("reason", func(n *node) { rule.Reason = n.text() })),
		once("alternative", func(n *node) {
			if tool := c.servedTool(n); tool.GetWithheld() != nil {
				n.errorf("`%s` is withheld too; name a tool that can be called", tool.GetName())
			} else {
				rule.Alternative = tool.GetName()
			}
		}),
	)
	if g := c.grantsNamed[name]; g != nil {
		n.errorf("`%s` is granted at %v, so it cannot be withheld; remove that grant, or deny it with `never`", name, g.place())
		return
	}
	for _, g := range c.aliases(n, name) {
		g.errorf("`%s` reaches what is withheld at %v, which binds every tier below; remove it, or deny it with `never`", g.tool.GetName(), n.place())
	}
	description := "NOT AVAILABLE: " + rule.GetReason()
	if rule.GetAlternative() != "" {
		description += fmt.Sprintf(" Use %s instead.", rule.GetAlternative())
	}
	tool := fixedTool(name, "Withheld: "+name, description)
	tool.Action = &beaverv1.Tool_Withheld{Withheld: rule}
	if name != "" {
		c.serve(n, tool)
	}
}
