package manifest

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

// tool is a compiled tool, and what grouping needs to know of its source.
type tool struct {
	*beaverv1.Tool
	source *yamltree.Value
	tag    *yamltree.Value
	// annotations are the ones that were written.
	annotations call.Arguments
}

func (c *compiler) tool(v *yamltree.Value) *tool {
	fields := v.AsBlock("name", "description", "instruction", "rules", "tag", "annotations", "parameters", "execute", "response")
	name := fields.Need("name")
	s := c.newScope(name.AsString())
	t := &tool{Tool: s.tool, source: fields, tag: fields.Get("tag")}
	if c.claim(name, "tool name"); name.Is(yamltree.String) && !toolName.MatchString(name.Text) {
		name.Errorf("is not a tool name; use 1 to 128 letters, digits, `_`, `.` and `-`")
	}
	c.Places[call.ToolRule{Tool: t.GetName()}] = v.Place
	for _, parameter := range fields.Get("parameters").AsEntries() {
		s.declare(readParameter(parameter))
		c.Places[call.ToolRule{Tool: t.GetName(), Rule: call.Rule{Kind: call.InputRule, Subject: parameter.Name}}] = parameter.KeyPlace
	}

	execute := fields.Need("execute").AsBlock("connection", "method", "path", "query", "body")
	method, k := execute.Need("method").AsOneOf(methods...), c.connectionNamed(execute.Need("connection"))
	t.Hints = hintsOf(method)
	t.annotate(fields.Get("annotations"))
	request := s.send(k, method)
	if path := execute.Need("path"); path.Expect(yamltree.String) {
		s.address(request, path, k.prefix, path.Text)
	}
	s.query(request, execute.Get("query"))
	if body := execute.Get("body"); body != nil && method == http.MethodGet {
		body.Errorf("a GET has no body; use `query`, or another method")
	} else if body != nil {
		request.Body, request.ContentType = s.body(body), k.contentType
	}

	presentation := beaverv1.Presentation_PRESENTATION_TEXT
	if c.settings.toon {
		presentation = beaverv1.Presentation_PRESENTATION_TOON
	}
	t.Shaping = c.shaping(fields.Get("response"), presentation)
	summary := prose(fields.Need("description"))
	t.Listing = listing(t.GetInput(), t.annotations, t.describe(summary))
	c.Summary.Tools = append(c.Summary.Tools, ToolSummary{t.GetName(), prose(t.tag), summary})
	return t
}

func (t *tool) annotate(v *yamltree.Value) {
	names := []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}
	annotations := v.AsBlock(names...)
	for i, hint := range []*bool{&t.Hints.ReadOnly, &t.Hints.Destructive, &t.Hints.Idempotent, &t.Hints.OpenWorld} {
		if written := annotations.Get(names[i]); written != nil {
			*hint = written.AsFlag(false)
			t.annotations = t.annotations.With(names[i], strconv.AppendBool(nil, *hint))
		}
	}
}

// describe puts all of the author's advice in the description, which is all that a
// host shows a model. It returns the same advice as members of _meta.
func (t *tool) describe(summary string) (meta call.Arguments) {
	paragraphs := []string{strings.TrimSpace(summary)}
	if instruction := t.source.Get("instruction"); instruction != nil {
		paragraphs = append(paragraphs, strings.TrimSpace(prose(instruction)))
		meta = meta.With("custom_description", rawjson.String(instruction.Text))
	}
	if rules := t.source.Get("rules"); rules != nil {
		lines := []string{"Rules:"}
		for _, rule := range rules.AsList() {
			lines = append(lines, "- "+strings.TrimSpace(prose(rule)))
		}
		if meta = meta.With("system_rules", []byte(rules.JSON())); len(lines) > 1 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n"))
		}
	}
	if t.tag != nil {
		meta = meta.With("tag", rawjson.String(t.tag.Text))
	}
	t.Description = strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
	return meta
}

// listing publishes the schema in the format's way: with no $schema, and always
// with `required`, in the file's order.
func listing(input *beaverv1.Schema, annotations, meta call.Arguments) *beaverv1.Listing {
	required := []byte("[")
	for _, p := range input.GetProperties() {
		if p.GetRequired() && p.GetSchema().GetDefaultJson() == "" {
			required = rawjson.AppendString(rawjson.AppendComma(required), p.GetName())
		}
	}
	published := slices.DeleteFunc(call.MembersOf(schema.Publish(input)), func(a call.Argument) bool { return a.Name == "$schema" })
	object := func(members call.Arguments) string {
		if members == nil {
			return ""
		}
		return string(members.AppendObject(nil))
	}
	return &beaverv1.Listing{InputSchemaJson: object(published.With("required", append(required, ']'))), AnnotationsJson: object(annotations), MetaJson: object(meta)}
}
