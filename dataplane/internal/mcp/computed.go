package mcp

import (
	"context"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var uriVariable = regexp.MustCompile(`\{(\w+)\}`)

// computedResource is a template, or a resource that a reader fetches.
type computedResource struct {
	*beaverv1.Resource
	// pattern has a named group for each variable.
	pattern *regexp.Regexp
}

// computedResources are in the order to try them in: exact URIs, then templates.
func computedResources(all []*beaverv1.Resource) []computedResource {
	var exact, templates []computedResource
	for _, r := range all {
		if !r.GetTemplate() && r.GetReader() != "" {
			exact = append(exact, computedResource{Resource: r})
		} else if r.GetTemplate() {
			literals, pattern := uriVariable.Split(strings.ToValidUTF8(r.GetUri(), ""), -1), "^"
			for i, variable := range uriVariable.FindAllStringSubmatch(r.GetUri(), -1) {
				pattern += regexp.QuoteMeta(literals[i]) + "(?P<" + variable[1] + ">[^/?#]+)"
			}
			templates = append(templates, computedResource{r, regexp.MustCompile(pattern + regexp.QuoteMeta(literals[len(literals)-1]) + "$")})
		}
	}
	return slices.Concat(exact, templates)
}

// match returns the decoded variables, if the URI is this resource's.
func (r computedResource) match(uri string) (variables call.Arguments, ok bool) {
	if r.pattern == nil {
		return nil, uri == r.GetUri()
	}
	groups := r.pattern.FindStringSubmatch(uri)
	for i := 1; i < len(groups); i++ {
		value, err := url.PathUnescape(groups[i])
		if err != nil {
			return nil, false
		}
		variables = variables.With(r.pattern.SubexpNames()[i], rawjson.String(value))
	}
	return variables, groups != nil
}

func (r computedResource) read(ctx context.Context, p *peer, uri string, variables call.Arguments) response {
	if r.GetReader() == "" {
		return response{result: r.contents(uri, &call.Text{Body: []byte(r.fill(variables))}), cacheable: true}
	}
	request := &pipeline.Request{Tool: r.GetReader(), Arguments: variables.AppendObject(nil), Header: p.header, Caller: p.caller}
	result := p.endpoint.run(ctx, (*pipeline.Server).Read, request)
	defer result.Release()
	switch failed := result.Failure; {
	case failed != nil && failed.Kind == call.BadArguments:
		return failure(codeInvalidParams, "%s", failed.Message)
	case failed != nil:
		return response{err: errorf(codeInternal, "%s", failed.Message), tool: &call.Result{Failure: failed}}
	case result.Text == nil:
		return failure(codeInternal, "the resource's reader gave no text")
	}
	return response{result: r.contents(uri, result.Text), cacheable: true, volatile: true}
}

// fill makes one pass, and escapes each value so that it stays text in JSON or in markup.
func (r computedResource) fill(variables call.Arguments) string {
	mediaType, _, _ := strings.Cut(strings.ToLower(r.GetMimeType()), ";")
	isJSON := strings.HasSuffix(mediaType, "json") && rawjson.IsValid([]byte(r.GetText()))
	var replacements []string
	for _, variable := range variables {
		value := rawjson.Text(variable.JSON)
		if isJSON {
			value = string(variable.JSON[1 : len(variable.JSON)-1])
		} else if strings.HasSuffix(mediaType, "html") || strings.HasSuffix(mediaType, "xml") {
			value = html.EscapeString(value)
		}
		replacements = append(replacements, "{{"+variable.Name+"}}", value, "{"+variable.Name+"}", value)
	}
	return strings.NewReplacer(replacements...).Replace(r.GetText())
}

func (r computedResource) contents(uri string, text *call.Text) members {
	contents := append(make(members, 0, len(text.Body)*3/2+len(text.Notice)+512), `"contents":[`...)
	open := func(mediaType, key string) {
		contents = rawjson.AppendString(append(rawjson.AppendComma(contents), `{"uri":`...), uri)
		contents = rawjson.AppendName(rawjson.AppendString(append(contents, `,"mimeType":`...), mediaType), key)
	}
	if text.Notice != "" {
		open("text/plain", "text")
		contents = append(rawjson.AppendString(contents, text.Notice), '}')
	}
	if text.Binary {
		open(r.GetMimeType(), "blob")
		return append(base64.StdEncoding.AppendEncode(append(contents, '"'), text.Body), `"}]`...)
	}
	open(r.GetMimeType(), "text")
	return append(rawjson.AppendString(contents, text.Body), "}]"...)
}
