package mcp

import (
	"fmt"
	"strings"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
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
	var given map[string]jsontext.Value
	if in.Arguments != nil && json.Unmarshal(in.Arguments, &given) != nil {
		return failure(codeInvalidParams, "a prompt's arguments must be an object of strings")
	}
	messages, opening, closing := template.GetMessages(), "{{", "}}"
	if messages == nil {
		messages, opening, closing = []*beaverv1.PromptMessage{{Role: "user", Text: template.GetText()}}, "{", "}"
	}
	var replacements []string
	for _, argument := range template.GetArguments() {
		value, err := promptValue(argument, given[argument.GetName()])
		if err != nil {
			return failure(codeInvalidParams, "prompt %q %v", in.Name, err)
		}
		replacements = append(replacements, opening+argument.GetName()+closing, value)
	}
	// One pass, so that braces in a value stay text.
	replacer := strings.NewReplacer(replacements...)
	filled := make([]promptMessage, len(messages))
	for i, message := range messages {
		filled[i].Role, filled[i].Content.Type, filled[i].Content.Text = message.GetRole(), "text", replacer.Replace(message.GetText())
	}
	return response{result: membersOf(struct {
		Description string          `json:"description,omitzero"`
		Messages    []promptMessage `json:"messages"`
	}{template.GetDescription(), filled})}
}

// promptValue also takes a number or a boolean that was sent without quotes.
func promptValue(argument *beaverv1.PromptArgument, given jsontext.Value) (string, error) {
	text, kind := rawjson.Text(given), given.Kind()
	switch parsed := jsontext.Value(strings.TrimSpace(text)); {
	case text == "" || kind == 'n':
		if argument.GetRequired() {
			return "", fmt.Errorf("needs the argument %q", argument.GetName())
		}
		return "", nil
	case kind == '{' || kind == '[':
		return "", fmt.Errorf("needs text for the argument %q", argument.GetName())
	case argument.GetType() == beaverv1.Type_TYPE_NUMBER && (parsed.Kind() != '0' || !parsed.IsValid()):
		return "", fmt.Errorf("needs a number for the argument %q", argument.GetName())
	case argument.GetType() == beaverv1.Type_TYPE_BOOLEAN && string(parsed) != "true" && string(parsed) != "false":
		return "", fmt.Errorf("needs true or false for the argument %q", argument.GetName())
	}
	return text, nil
}
