package manifest

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

// tool is a compiled tool, and what grouping needs to know of its source.
type tool struct {
	*beaverv1.Tool
	source block
	tag    *value
	// annotations are the ones that were written.
	annotations call.Arguments
}

func (c *compiler) tool(v *value) *tool {
	fields := v.mapping("name", "description", "instruction", "rules", "tag", "annotations", "parameters", "execute", "response")
	name := fields.need("name")
	s := c.newScope(name.string())
	t := &tool{Tool: s.tool, source: fields, tag: fields.get("tag")}
	if c.claim(name, "tool name"); name.is(text) && !toolName.MatchString(name.text) {
		name.errorf("is not a tool name; use 1 to 128 letters, digits, `_`, `.` and `-`")
	}
	c.Places[ToolRule{Tool: t.GetName()}] = v.place
	for _, parameter := range fields.get("parameters").entries() {
		s.declare(readParameter(parameter))
		c.Places[ToolRule{t.GetName(), call.Rule{Kind: call.InputRule, Subject: parameter.name}}] = parameter.keyPlace
	}

	execute := fields.need("execute").mapping("connection", "method", "path", "query", "body")
	method, k := execute.need("method").oneOf(methods...), c.connectionNamed(execute.need("connection"))
	t.Hints = hintsOf(method)
	t.annotate(fields.get("annotations"))
	request := s.send(k, method)
	if path := execute.need("path"); path.expect(text) {
		s.address(request, path, k.prefix, path.text)
	}
	s.query(request, execute.get("query"))
	if body := execute.get("body"); body != nil && method == http.MethodGet {
		body.errorf("a GET has no body; use `query`, or another method")
	} else if body != nil {
		request.Body, request.ContentType = s.body(body), k.contentType
	}

	presentation := beaverv1.Presentation_PRESENTATION_TEXT
	if c.settings.toon {
		presentation = beaverv1.Presentation_PRESENTATION_TOON
	}
	t.Shaping = c.shaping(fields.get("response"), presentation)
	summary := fields.need("description").prose()
	t.Listing = listing(t.GetInput(), t.annotations, t.describe(summary))
	c.Summary.Tools = append(c.Summary.Tools, ToolSummary{t.GetName(), t.tag.prose(), summary})
	return t
}

func (t *tool) annotate(v *value) {
	names := []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}
	annotations := v.mapping(names...)
	for i, hint := range []*bool{&t.Hints.ReadOnly, &t.Hints.Destructive, &t.Hints.Idempotent, &t.Hints.OpenWorld} {
		if written := annotations.get(names[i]); written != nil {
			*hint = written.flag(false)
			t.annotations = t.annotations.With(names[i], strconv.AppendBool(nil, *hint))
		}
	}
}

// describe puts all of the author's advice in the description, which is all that a
// host shows a model. It returns the same advice as members of _meta.
func (t *tool) describe(summary string) (meta call.Arguments) {
	paragraphs := []string{strings.TrimSpace(summary)}
	if instruction := t.source.get("instruction"); instruction != nil {
		paragraphs = append(paragraphs, strings.TrimSpace(instruction.prose()))
		meta = meta.With("custom_description", rawjson.String(instruction.text))
	}
	if rules := t.source.get("rules"); rules != nil {
		lines := []string{"Rules:"}
		for _, rule := range rules.list() {
			lines = append(lines, "- "+strings.TrimSpace(rule.prose()))
		}
		if meta = meta.With("system_rules", []byte(rules.json())); len(lines) > 1 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n"))
		}
	}
	if t.tag != nil {
		meta = meta.With("tag", rawjson.String(t.tag.text))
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
