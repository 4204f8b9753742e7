package openapi_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

func zipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("gzip failed", err)
	}
	return packed.String()
}

func TestEverySpellingOfADocumentGivesOnePolicy(t *testing.T) {
	const asJSON = `{"openapi": "3.0.3", "paths": {"/x": {"get": {"operationId": "it", "summary": "Café",
		"parameters": [{"name": "n", "in": "query", "required": true, "schema": {"type": "integer", "maximum": 31}}]}}}}`
	const asYAML = `# A comment
---
openapi: 3.0
x-shared: &shared {in: query, required: false}
paths:
  /x:
    get:
      operationId: it
      summary: Café
      parameters:
        - required: True
          <<: *shared
          name: n
          schema: {type: integer, maximum: 0x1F}
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asJSON)
	want := mustBuild(t, asJSON, offline+grantIt).Policy
	for name, document := range map[string]string{
		"YAML": asYAML, "CRLF": strings.ReplaceAll(asYAML, "\n", "\r\n"), "BOM": "\uFEFF" + asJSON, "UTF-16": utf16,
		"gzipped JSON": zipped(t, "\n"+asJSON+"\n"), "gzipped YAML": zipped(t, asYAML), "flow YAML": strings.Replace(asJSON, `"openapi"`, "openapi", 1),
	} {
		if got := mustBuild(t, document, offline+grantIt).Policy; !proto.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", name, got, want)
		}
	}
}

func TestUnreadableDocuments(t *testing.T) {
	bomb := v30 + "a0: &a0 '" + strings.Repeat("x", 1<<10) + "'\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ document, reason string }{
		{"", "states neither"},
		{"<html>", "states neither"},
		{`{"openapi": "3.0.0", "paths": {`, "not valid JSON"},
		{"a: [", "not valid YAML"},
		{v30 + "paths: {}", "no operations"},
		{zipped(t, v30)[:15], "cannot be unpacked"},
		{bomb, "over the limit"},
		{strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200), "128 levels"},
		{v30 + "a: &a [*a]", "contains itself"},
		{v30 + "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "128 levels"},
		{strings.Repeat(zipped(t, strings.Repeat(" ", 1<<20)), openapi.DefaultMaxBytes>>20+1), "over the limit"},
	} {
		wantError(t, c.document, offline+grantIt, "api.mcp.kdl:2:6", c.reason)
	}
}

func TestFlawInAnUnusedPartIsHarmless(t *testing.T) {
	document := v30 + `
info: 7
components: {schemas: {Bad: {type: 7, properties: []}}, securitySchemes: 7}
paths:
  /broken: {$ref: 'other.yaml'}
  /odd: 7
  /loans/{id}: {get: {operationId: getLoan, responses: {200: {$ref: '#/nowhere'}}}}
  /books/{id}: {get: {operationId: getBook, parameters: [{$ref: '#/nowhere'}]}}
`
	check(t, document, "can get loan", exchange{`{"id":"1"}`, "GET /loans/1"})
	wantError(t, document, offline+"can get book", "GET /books/{id} cannot be served")
	result := mustBuild(t, document, offline+`can get "*"`)
	if routes(result) != "get_loan GET /loans/{id}" || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "`get_book` is left out") {
		t.Errorf("got %s, with the warnings %q", routes(result), result.Warnings)
	}
}

func TestServers(t *testing.T) {
	paths := oneOperation("get", "/x", "summary: a")
	for header, want := range map[string]string{
		v30 + "servers: [{url: /v1}, {url: 'https://{zone}.example.com/v1/', variables: {zone: {default: eu}}}]\n": "https://eu.example.com/v1",
		v2 + "host: example.com\nbasePath: /v2\nschemes: [http, https]\n":                                          "https://example.com/v2",
	} {
		if got := mustBuild(t, header+paths, "auth none\n"+grantIt).Policy.GetUpstreams()[0].GetHttp().GetBaseUrl().GetSources()[0].GetLiteral(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	wantError(t, v2+"basePath: /v2\n"+paths, "auth none\n"+grantIt, `add `+"`"+`base-url "https://HOST/v2"`)

	elsewhere := v30 + "servers: [{url: 'https://example.com'}]\n" + oneOperation("get", "/x", "servers: [{url: 'https://up.example.com'}]")
	wantError(t, elsewhere, "auth none\n"+grantIt, "lives at https://up.example.com")
	if warnings := mustBuild(t, elsewhere, "base-url up.example.com; auth none\n"+grantIt).Warnings; warnings != nil {
		t.Errorf("got the warnings %q", warnings)
	}
}
