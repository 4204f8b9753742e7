package manifest

import (
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *compiler) prompt(v *yamltree.Value) {
	fields := v.AsBlock("name", "description", "arguments", "messages")
	name := fields.Need("name")
	prompt := &beaverv1.Prompt{Name: prose(name), Description: prose(fields.Get("description"))}
	c.claim(name, "prompt name")
	declared := map[string]bool{}
	for _, entry := range fields.Get("arguments").AsEntries() {
		argument := entry.AsBlock("type", "required", "description")
		declared[entry.Name] = true
		prompt.Arguments = append(prompt.Arguments, &beaverv1.PromptArgument{
			Name: entry.Name, Type: types[argument.Need("type").AsOneOf("string", "number", "boolean")],
			Required: argument.Get("required").AsFlag(false), Description: prose(argument.Get("description")),
		})
	}
	messages := fields.Need("messages")
	if messages.Is(yamltree.List) && len(messages.Items) == 0 {
		messages.Errorf("is empty; add a message")
	}
	for _, item := range messages.AsList() {
		message := item.AsBlock("role", "content")
		role, content := message.Need("role").AsOneOf("user", "assistant", "system"), message.Need("content")
		if role == "system" { // MCP has no such role.
			role = "user"
		}
		written := prose(content)
		for _, match := range placeholder.FindAllStringSubmatch(written, -1) {
			if !declared[match[1]] {
				c.refuse(content, "`{{%.100s}}` is not one of the prompt's arguments; %s", match[1], diagnostic.SuggestKey(&c.references, match[1], declared))
			}
		}
		prompt.Messages = append(prompt.Messages, &beaverv1.PromptMessage{Role: role, Text: written})
	}
	c.Policy.Prompts = append(c.Policy.Prompts, prompt)
}
