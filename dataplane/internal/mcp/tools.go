package mcp

import (
	"context"
	"fmt"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

type tool struct {
	Name         string         `json:"name"`
	Title        string         `json:"title,omitzero"`
	Description  string         `json:"description,omitzero"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
	Annotations  annotations    `json:"annotations"`
	Meta         toolMeta       `json:"_meta,omitzero"`
}

type annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Idempotent  bool `json:"idempotentHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

type toolMeta struct {
	UI *toolUI `json:"ui,omitzero"`
	// FlatURI is the older spelling of UI.ResourceURI, which some hosts still read.
	FlatURI     string `json:"ui/resourceUri,omitzero"`
	Withheld    bool   `json:"coilyco.io/withheld,omitzero"`
	Alternative string `json:"coilyco.io/withheld/alternative,omitzero"`
}

type toolUI struct {
	ResourceURI string   `json:"resourceUri"`
	Visibility  []string `json:"visibility,omitempty"`
}

func (e *Endpoint) listTools() error {
	var list struct {
		Tools []tool `json:"tools"`
	}
	for _, definition := range e.Policy.GetTools() {
		listed := describeTool(definition)
		if !listed.InputSchema.IsValid() {
			return fmt.Errorf("tool %s: its schema is not valid JSON", listed.Name)
		}
		list.Tools = append(list.Tools, listed)
	}
	e.tools = membersOf(list)
	return nil
}

func describeTool(definition *beaverv1.Tool) tool {
	hints := definition.GetHints()
	t := tool{
		Name:        definition.GetName(),
		Title:       definition.GetTitle(),
		Description: definition.GetDescription(),
		InputSchema: schema.Publish(definition.GetInput()),
		Annotations: annotations{hints.GetReadOnly(), hints.GetIdempotent(), hints.GetDestructive(), hints.GetOpenWorld()},
	}
	if withheld := definition.GetWithheld(); withheld != nil {
		t.Meta.Withheld, t.Meta.Alternative = true, withheld.GetAlternative()
	} else if definition.GetServerInfo() == nil {
		t.OutputSchema = jsontext.Value(shape.OutputSchema)
	}
	if app := definition.GetApp(); app != nil {
		t.Meta.UI, t.Meta.FlatURI = &toolUI{app.GetResourceUri(), app.GetVisibility()}, app.GetResourceUri()
	}
	return t
}

// callTool runs the pipeline, which knows one way to ask for confirmation: it
// returns a question, and is called again with the answer. A modern client makes
// that second call itself. For an older one, it is made here.
func (h *Handler) callTool(ctx context.Context, p *peer, in *params) response {
	if in.Name == "" {
		return failure(codeInvalidParams, "tools/call needs the name of a tool")
	}
	request := pipeline.Request{
		Tool: in.Name, Arguments: in.Arguments, Header: p.header, Caller: p.caller,
		Answer: control.Answer{CanAsk: p.elicits},
	}
	if p.modern && in.RequestState != "" {
		request.Answer.State = in.RequestState
		request.Answer.Accepted = accepts(rawjson.Member(in.InputResponses, confirmKey))
	}
	result := p.endpoint.Call(ctx, &request)
	question := result.Question
	switch {
	case question == nil:
		return response{tool: result}
	case p.modern:
		return inputRequired(question)
	}
	request.Answer.State, request.Answer.Accepted = question.State, h.elicit(ctx, p, question)
	// The policy may have changed while the person thought about it.
	current := p.endpoint.latest()
	if current == nil || !current.Hold() {
		return failure(codeInternal, "the server was removed or changed while the call waited, and it was not run")
	}
	defer current.Release()
	return response{tool: current.Call(ctx, &request)}
}
