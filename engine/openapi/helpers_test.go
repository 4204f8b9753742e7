package openapi_test

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	v2  = "swagger: '2.0'\n"
	v30 = "openapi: 3.0.3\n"
	v31 = "openapi: 3.1.0\n"
)

// build compiles a guardfile whose wrap holds the lines, beside the document.
func build(document, lines string) (*compile.Result, error) {
	return compile.Sources(&beaverv1.Sources{
		Entry:       &beaverv1.File{Name: "api.mcp.kdl", Content: []byte("wrap api {\nspec api.yaml\n" + lines + "\n}\nserver-info disabled\n")},
		Attachments: []*beaverv1.File{{Name: "api.yaml", Content: []byte(document)}},
	}, compile.Options{})
}

// offline starts the lines of a policy that is compiled and never called.
const offline = "base-url \"http://127.0.0.1:1\"; auth none\n"

func mustBuild(t *testing.T, document, lines string) *compile.Result {
	t.Helper()
	result, err := build(document, lines)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantError(t *testing.T, document, lines string, parts ...string) {
	t.Helper()
	_, err := build(document, lines)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v\nwant one with %q", err, part)
		}
	}
}

// routes returns "tool METHOD path" for each tool.
func routes(result *compile.Result) string {
	var lines []string
	for _, tool := range result.Policy.GetTools() {
		lines = append(lines, tool.GetName()+" "+tool.GetHttp().GetMethod()+" "+tool.GetHttp().GetPath())
	}
	return strings.Join(lines, "; ")
}

// An exchange is a call's arguments, and the request that must reach the upstream.
// For a call that must be refused, it is "!" and part of the reason.
type exchange struct{ arguments, want string }

// check serves the policy's one tool, and makes each call through the real pipeline.
func check(t *testing.T, document, lines string, exchanges ...exchange) {
	t.Helper()
	received := make(chan string, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- show(r) }))
	defer upstream.Close()
	policy := mustBuild(t, document, fmt.Sprintf("base-url %q; auth none\n%s", upstream.URL, lines)).Policy
	runtime := pipeline.NewRuntime(pipeline.Options{Log: slog.New(slog.DiscardHandler)})
	defer runtime.Close()
	server, err := runtime.Load(pipeline.Definition{Policy: policy})
	if err != nil {
		t.Fatal(err)
	}
	for _, x := range exchanges {
		result := server.Call(t.Context(), &pipeline.Request{Tool: policy.GetTools()[0].GetName(), Arguments: []byte(x.arguments)})
		var got string
		select {
		case got = <-received:
		default:
			got = "!" + result.Failure.Message
		}
		result.Release()
		reason, refused := strings.CutPrefix(x.want, "!")
		if refused && (got[0] != '!' || !strings.Contains(got, reason)) || !refused && got != x.want {
			t.Errorf("%.200s\n got %q\nwant %q", x.arguments, got, x.want)
		}
	}
}

// show returns the request line, the headers that are not on every request, and the body.
func show(r *http.Request) string {
	parts := []string{r.Method + " " + r.RequestURI}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		value := strings.Join(r.Header[name], ", ")
		usual := slices.Contains([]string{"User-Agent", "Accept-Encoding", "Content-Length"}, name) || strings.HasPrefix(value, "application/json")
		if !usual {
			parts = append(parts, name+": "+value)
		}
	}
	if body, _ := io.ReadAll(r.Body); len(body) > 0 {
		parts = append(parts, string(body))
	}
	text := strings.Join(parts, " | ")
	if _, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); parameters["boundary"] != "" {
		text = strings.NewReplacer(parameters["boundary"], "B", "\r\n", "~", "Content-Disposition: form-data; ", "").Replace(text)
	}
	return text
}

// grantIt grants the operation that oneOperation makes.
const grantIt = "can call it { op it }\n"

// oneOperation returns a document's paths, from an operation's members in YAML's flow style.
func oneOperation(method, path, members string) string {
	return fmt.Sprintf("paths: {%q: {%s: {operationId: it, %s}}}\n", path, method, members)
}

// withBody returns the paths for POST /x with a required JSON body.
func withBody(schema string) string {
	return oneOperation("post", "/x", "requestBody: {required: true, content: {application/json: {schema: "+schema+"}}}")
}

// withField is withBody for an object whose one property, v, has the schema.
func withField(schema string) string {
	return withBody("{type: object, properties: {v: " + schema + "}}")
}

// sent is a call whose arguments go out unchanged as the body.
func sent(arguments string) exchange { return exchange{arguments, "POST /x | " + arguments} }
