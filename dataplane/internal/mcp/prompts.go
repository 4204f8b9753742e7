package mcp

import (
	"strings"

	json "github.com/goccy/go-json/v2"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

type prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Arguments   []promptArgument `json:"arguments,omitzero"`
}

type promptArgument struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required"`
}

type promptMessage struct {
	Role    string `json:"role"`
	Content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
}

func (e *Endpoint) listPrompts() {
	var list struct {
		Prompts []prompt `json:"prompts"`
	}
	e.promptsByName = map[string]*beaverv1.Prompt{}
	for _, p := range e.Policy.GetPrompts() {
		listed := prompt{Name: p.GetName(), Title: p.GetTitle(), Description: p.GetDescription()}
		for _, a := range p.GetArguments() {
			listed.Arguments = append(listed.Arguments, promptArgument{a.GetName(), a.GetTitle(), a.GetDescription(), a.GetRequired()})
		}
		list.Prompts = append(list.Prompts, listed)
		e.promptsByName[p.GetName()] = p
	}
	e.prompts = membersOf(list)
}

func (e *Endpoint) getPrompt(in *params) response {
	template := e.promptsByName[in.Name]
	if template == nil {
		return failure(codeInvalidParams, "there is no prompt %.100q", in.Name)
	}
	var given map[string]string
	if in.Arguments != nil && json.Unmarshal(in.Arguments, &given) != nil {
		return failure(codeInvalidParams, "a prompt's arguments must be an object of strings")
	}
	var replacements []string
	for _, argument := range template.GetArguments() {
		value := given[argument.GetName()]
		if value == "" && argument.GetRequired() {
			return failure(codeInvalidParams, "prompt %q needs the argument %q", in.Name, argument.GetName())
		}
		replacements = append(replacements, "{"+argument.GetName()+"}", value)
	}
	// One pass, so that braces in a value stay text.
	message := promptMessage{Role: "user"}
	message.Content.Type, message.Content.Text = "text", strings.NewReplacer(replacements...).Replace(template.GetText())
	return response{result: membersOf(struct {
		Description string          `json:"description,omitzero"`
		Messages    []promptMessage `json:"messages"`
	}{template.GetDescription(), []promptMessage{message}})}
}
