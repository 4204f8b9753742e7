package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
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
	Annotations  jsontext.Value `json:"annotations,omitzero"`
	Meta         jsontext.Value `json:"_meta,omitempty"`
}

// override keeps the _meta of an app, unless the listing has its own.
func (t *tool) override(listing *beaverv1.Listing) error {
	t.OutputSchema, t.Annotations = nil, nil
	for part, text := range map[*jsontext.Value]string{
		&t.InputSchema: listing.GetInputSchemaJson(), &t.OutputSchema: listing.GetOutputSchemaJson(),
		&t.Annotations: listing.GetAnnotationsJson(), &t.Meta: listing.GetMetaJson(),
	} {
		if text == "" {
			continue
		}
		if *part = jsontext.Value(text); !part.IsValid() {
			return fmt.Errorf("tool %s: its listing is not valid JSON", t.Name)
		}
	}
	return nil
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
	for _, definition := range e.Policy.GetTools() {
		if definition.GetMcp() != nil {
			continue
		}
		listed := describeTool(definition)
		if listing := definition.GetListing(); listing != nil {
			if err := listed.override(listing); err != nil {
				return err
			}
		}
		if !listed.InputSchema.IsValid() {
			return fmt.Errorf("tool %s: its schema is not valid JSON", listed.Name)
		}
		e.ownTools = append(e.ownTools, call.Argument{Name: listed.Name, JSON: encode(listed)})
		e.UploadBytes = max(e.UploadBytes, schema.DeclaredSize(definition.GetInput()))
	}
	e.tools = joinTools(e.ownTools)
	return nil
}

// joinTools also points each tool at its part of the list, so that it is held only once.
func joinTools(tools call.Arguments) members {
	const start = `"tools":[`
	size := len(start) + len("]")
	for _, tool := range tools {
		size += len(tool.JSON) + len(",")
	}
	joined := append(make(members, 0, size), start...)
	for i, tool := range tools {
		joined = append(rawjson.AppendComma(joined), tool.JSON...)
		tools[i].JSON = slices.Clip(joined[len(joined)-len(tool.JSON):])
	}
	return append(joined, ']')
}

// mergedTools is the tool list for one view of each upstream.
type mergedTools struct {
	views []*proxy.View
	all   call.Arguments
	// tools is the list for modern clients, and legacy the one for the others.
	tools, legacy members
}

func (e *Endpoint) toolList(ctx context.Context, in *params, modern bool) response {
	switch {
	case e.roster != nil:
		return list(append(e.roster.AppendTools(ctx, members(`"tools":[`), modern), ']'), in)
	case e.Proxies == nil:
		return list(e.tools, in)
	}
	merged, err := e.merge(ctx)
	if err != nil { // A client would keep a shorter list, and go on without these tools.
		return failure(codeInternal, "the tools cannot be listed yet: %v", err)
	}
	if !modern {
		return list(merged.legacy, in)
	}
	return list(merged.tools, in)
}

func (e *Endpoint) merge(ctx context.Context) (*mergedTools, error) {
	views := make([]*proxy.View, len(e.Proxies))
	for i, allowlist := range e.Proxies {
		var err error
		if views[i], err = allowlist.View(ctx); err != nil {
			return nil, err
		}
	}
	merged := e.merged.Load()
	if merged == nil || !slices.Equal(merged.views, views) {
		all := slices.Clone(e.ownTools)
		for _, view := range views {
			all = append(all, view.Listed...)
		}
		slices.SortFunc(all, func(a, b call.Argument) int { return strings.Compare(a.Name, b.Name) })
		legacy := slices.Clone(all)
		for i := range legacy {
			legacy[i].JSON = LegacyDefinition(legacy[i].JSON)
		}
		if merged = (&mergedTools{views, all, joinTools(all), joinTools(legacy)}); len(merged.legacy) == len(merged.tools) {
			merged.legacy = merged.tools
		}
		e.merged.Store(merged)
	}
	return merged, nil
}

func describeTool(definition *beaverv1.Tool) tool {
	hints := definition.GetHints()
	t := tool{
		Name:        definition.GetName(),
		Title:       definition.GetTitle(),
		Description: definition.GetDescription(),
		InputSchema: schema.Publish(definition.GetInput()),
		Annotations: encode(annotations{hints.GetReadOnly(), hints.GetIdempotent(), hints.GetDestructive(), hints.GetOpenWorld()}),
	}
	var meta toolMeta
	if withheld := definition.GetWithheld(); withheld != nil {
		meta.Withheld, meta.Alternative = true, withheld.GetAlternative()
	} else if definition.GetServerInfo() == nil {
		t.OutputSchema = jsontext.Value(shape.OutputSchema)
	}
	if app := definition.GetApp(); app != nil {
		meta.UI, meta.FlatURI = &toolUI{app.GetResourceUri(), app.GetVisibility()}, app.GetResourceUri()
	}
	t.Meta = encode(meta)
	return t
}

func (h *Handler) callTool(ctx context.Context, p *peer, in *params) response {
	if in.Name == "" {
		return failure(codeInvalidParams, "tools/call needs the name of a tool")
	}
	switch result := h.converse(ctx, p, in, (*pipeline.Server).Call, in.Name, in.Arguments); {
	case result.Question != nil:
		return h.inputRequired(result)
	case !p.modern:
		if result.Relayed != nil {
			result.Relayed = legacyResult(result.Relayed)
		}
		return response{tool: result}
	case result.Failure == nil:
		return response{tool: result}
	case result.Failure.Code == codeHeaderMismatch && result.Failure.Kind == call.BadArguments:
		return failure(codeHeaderMismatch, "%s", result.Failure.Message)
	case result.Failure.Code == codeMissingCapability:
		return missingCapability(result.Failure)
	case result.Failure.Code != 0 && (in.RequestState != "" || in.InputResponses != nil):
		// The client wrote the answer, so it is the one to hear that the upstream would not take it.
		return failure(codeInvalidParams, "%s", result.Failure.Message)
	default:
		return response{tool: result}
	}
}
