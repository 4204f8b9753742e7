package manifest

import beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"

func (c *compiler) prompt(v *value) {
	fields := v.mapping("name", "description", "arguments", "messages")
	name := fields.need("name")
	prompt := &beaverv1.Prompt{Name: name.prose(), Description: fields.get("description").prose()}
	c.claim(name, "prompt name")
	declared := map[string]bool{}
	for _, entry := range fields.get("arguments").entries() {
		argument := entry.mapping("type", "required", "description")
		declared[entry.name] = true
		prompt.Arguments = append(prompt.Arguments, &beaverv1.PromptArgument{
			Name: entry.name, Type: types[argument.need("type").oneOf("string", "number", "boolean")],
			Required: argument.get("required").flag(false), Description: argument.get("description").prose(),
		})
	}
	messages := fields.need("messages")
	if messages.is(list) && len(messages.items) == 0 {
		messages.errorf("is empty; add a message")
	}
	for _, item := range messages.list() {
		message := item.mapping("role", "content")
		role, content := message.need("role").oneOf("user", "assistant", "system"), message.need("content")
		if role == "system" { // MCP has no such role.
			role = "user"
		}
		written := content.prose()
		for _, match := range placeholder.FindAllStringSubmatch(written, -1) {
			if !declared[match[1]] {
				c.refuse(content, "`{{%.100s}}` is not one of the prompt's arguments; %s", match[1], suggest(c, match[1], declared))
			}
		}
		prompt.Messages = append(prompt.Messages, &beaverv1.PromptMessage{Role: role, Text: written})
	}
	c.Policy.Prompts = append(c.Policy.Prompts, prompt)
}
