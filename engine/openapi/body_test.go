package openapi_test

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

func withContent(content string) string {
	return oneOperation("post", "/x", "requestBody: {required: true, content: {"+content+"}}")
}

func TestPatchSendsOnlyWhatIsGiven(t *testing.T) {
	document := v30 + oneOperation("patch", "/x", `requestBody: {content: {application/merge-patch+json: {schema: {required: [id], properties: {
		id: {type: integer, readOnly: true}, private: {type: boolean, default: false},
		due: {type: string, nullable: true}, title: {type: string}}}}}}`)
	const start = "PATCH /x | Content-Type: application/merge-patch+json | "
	check(t, document, grantIt,
		exchange{`{"title":"t"}`, start + `{"title":"t"}`},
		exchange{`{"due":null,"title":null}`, start + `{"due":null}`},
		exchange{`{}`, "PATCH /x"},
		exchange{`{"id":1}`, "!unknown argument"},
	)
	published := string(schema.Publish(mustBuild(t, document, offline+grantIt).Policy.GetTools()[0].GetInput()))
	if !strings.Contains(published, `"private":{"type":"boolean","default":false}`) {
		t.Errorf("the default is not published: %s", published)
	}
}

func TestOptionalBodyWithRequiredFields(t *testing.T) {
	check(t, v30+oneOperation("post", "/x", `requestBody: {required: false, content: {application/json: {schema: {required: [a], properties: {a: {}, b: {}}}}}}`),
		grantIt, exchange{`{}`, "POST /x"}, sent(`{"a":1}`), exchange{`{"b":1}`, `!"a" is required`})
}

func TestBodiesThatAreNotRecords(t *testing.T) {
	check(t, v30+withBody(list), grantIt, exchange{`{"body":["a",1]}`, `POST /x | ["a","1"]`}, exchange{`{}`, "!is required"})
	check(t, v30+withBody("{type: string}"), grantIt, exchange{`{"body":"a"}`, `POST /x | "a"`})
	check(t, v30+withBody("{additionalProperties: {type: integer}}"), grantIt, exchange{`{"body":{"a":"1"}}`, `POST /x | {"a":1}`})
	check(t, v30+withBody("{type: object}"), grantIt, exchange{`{"body":{"a":[1]}}`, `POST /x | {"a":[1]}`})
	check(t, v30+withBody("{type: object, required: [a]}"), grantIt, exchange{`{"body":{"a":1,"b":2}}`, `POST /x | {"a":1,"b":2}`})
	check(t, v30+withBody("{properties: {a: {}}}"), grantIt, sent(`{}`))
	check(t, v30+withContent("text/markdown: {schema: {type: string}}"), grantIt, exchange{`{"body":"# é\n"}`, "POST /x | Content-Type: text/markdown | # é\n"})
	check(t, v31+withContent("image/png: {}"), grantIt,
		exchange{`{"body":{"base64":"AP8="}}`, "POST /x | Content-Type: image/png | \x00\xff"},
		exchange{`{"body":{"base64":"*"}}`, "!base64"},
		exchange{`{"body":{}}`, "!either `text` or `base64`"})
	check(t, v30+withContent("'image/*': {schema: {type: string, format: binary}}"), grantIt,
		exchange{`{"body":{"text":"<svg/>","content_type":"image/svg+xml"}}`, "POST /x | Content-Type: image/svg+xml | <svg/>"},
		exchange{`{"body":{"text":"a","content_type":"a/b\r\nX: y"}}`, "!not a media type"})
	check(t, v2+oneOperation("post", "/x", "consumes: [text/plain], parameters: [{name: b, in: body, schema: {type: string}}]"), grantIt,
		exchange{`{"body":"hi"}`, "POST /x | Content-Type: text/plain | hi"})
}

func TestURLEncodedForm(t *testing.T) {
	const start = "POST /x | Content-Type: application/x-www-form-urlencoded | "
	document := v30 + withContent(`application/xml: {}, application/x-www-form-urlencoded: {
		encoding: {meta: {style: deepObject}, ids: {explode: false}},
		schema: {properties: {name: {type: string}, tags: `+list+`, ids: `+list+`, meta: {type: object}, colour: `+record+`}}}`)
	check(t, document, grantIt,
		exchange{`{"name":"a&b é","tags":["x","y"],"ids":["1","2"]}`, start + "name=a%26b+%C3%A9&tags=x&tags=y&ids=1,2"},
		exchange{`{"meta":{"k":"v"},"colour":{"R":1}}`, start + "meta%5Bk%5D=v&colour=%7B%22R%22%3A1%7D"})
	check(t, document, "can call it { op it; body name=fixed n=1 }", exchange{`{}`, start + "name=fixed&n=1"}, exchange{`{"name":"a"}`, "!unknown argument"})
	check(t, v2+oneOperation("post", "/x", "parameters: [{name: a, in: formData, type: array, items: {type: string}}, {name: b, in: formData, type: boolean, required: true}]"),
		grantIt, exchange{`{"a":["1","2"],"b":true}`, start + "a=1,2&b=true"}, exchange{`{}`, `!"b" is required`})
}

func TestMultipartForm(t *testing.T) {
	const start = "POST /x | Content-Type: multipart/form-data; boundary=B | --B~"
	document := v30 + withContent(`multipart/form-data: {encoding: {logo: {contentType: image/png}}, schema: {properties: {
		logo: {type: string, format: binary, maxLength: 3000000}, files: {type: array, items: {type: string, format: binary}},
		tags: `+list+`, colour: `+record+`}}}`)
	check(t, document, grantIt,
		exchange{`{"logo":{"base64":"AP8"},"tags":["a","b"]}`,
			start + `name="tags"~~a~--B~name="tags"~~b~--B~name="logo"; filename="logo"~Content-Type: image/png~~` + "\x00\xff~--B--~"},
		exchange{`{"files":[{"text":"1","filename":"a\".txt","content_type":"text/plain"}],"colour":{"R":1}}`,
			start + `name="colour"~Content-Type: application/json~~{"R":1}~--B~name="files"; filename="a\".txt"~Content-Type: text/plain~~1~--B--~`},
		exchange{`{"files":[{"text":"1","filename":"../a"}]}`, "!names a folder"},
		exchange{`{"files":[{"text":"1","filename":"a\r\nb"}]}`, "!line break"})
	if got := schema.DeclaredSize(mustBuild(t, document, offline+grantIt).Policy.GetTools()[0].GetInput()); got != 4_000_000 {
		t.Errorf("the declared size is %d, want that of 3 MB in base64", got)
	}
	check(t, v2+oneOperation("post", "/x", "parameters: [{name: f, in: formData, type: file}]"), grantIt,
		exchange{`{"f":{"text":"1"}}`, start + `name="f"; filename="f"~Content-Type: application/octet-stream~~1~--B--~`})
}

func TestReplyTypes(t *testing.T) {
	for content, want := range map[string]struct {
		raw    bool
		accept string
	}{
		"text/csv: {}, application/json: {}": {false, ""},
		"text/csv: {}":                       {true, " | Accept: text/csv, */*;q=0.5"},
		"application/vnd.api+json: {}":       {false, " | Accept: application/vnd.api+json, */*;q=0.5"},
	} {
		document := v30 + oneOperation("get", "/x", "responses: {200: {content: {"+content+"}}}")
		check(t, document, grantIt, exchange{`{}`, "GET /x" + want.accept})
		if got := mustBuild(t, document, offline+grantIt).Policy.GetTools()[0].GetHttp().GetRawResponse(); got != want.raw {
			t.Errorf("%s: raw is %v", content, got)
		}
	}
}

func TestWhatCannotBeSentIsRefused(t *testing.T) {
	for paths, reason := range map[string]string{
		withContent("application/xml: {schema: " + record + "}"): "`application/xml` with a structure",
		withContent("multipart/mixed: {}"):                       "`multipart/mixed`",
		withBody("{$ref: 'other.yaml#/A'}"):                      "outside the document",
		withBody("{$ref: '#/nowhere'}"):                          "points to nothing",
		withField("{$dynamicRef: '#a'}"):                         "`$dynamicRef`",
		withField("{type: text}"):                                "unknown type `text`",
		withField("{pattern: '('}"):                              "not a regular expression",
		oneOperation("trace", "/x", "summary: a"):                "echo the credential",
		oneOperation("get", "/x/../y", "summary: a"):             "`..` segment",
		oneOperation("get", "/x", "parameters: [{name: a, in: query, style: odd, schema: {items: {}}}]"): "unknown style",
	} {
		wantError(t, v31+paths, offline+grantIt, "api.mcp.kdl:4:1", reason)
	}
}

func TestAPartWithNoTypeIsAFileFromVersion31(t *testing.T) {
	form := withContent("multipart/form-data: {schema: {properties: {one: {}, many: {type: array}, meta: {}}}, encoding: {meta: {contentType: application/json}}}")
	const start, file = "POST /x | Content-Type: multipart/form-data; boundary=B | --B~", "~Content-Type: application/octet-stream~~\x00\xff~--B--~"
	check(t, v31+form, grantIt,
		exchange{`{"one":{"base64":"AP8="}}`, start + `name="one"; filename="one"` + file},
		exchange{`{"many":[{"base64":"AP8="}]}`, start + `name="many"; filename="many"` + file},
		exchange{`{"meta":{"a":1}}`, start + `name="meta"~Content-Type: application/json~~{"a":1}~--B--~`})
	check(t, v30+form, grantIt, exchange{`{"one":"a"}`, start + `name="one"~~a~--B--~`})
}
