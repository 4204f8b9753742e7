package acceptance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// response is what a JSON-RPC response must be. It returns the id.
func response(t *testing.T, text []byte) (id string) {
	t.Helper()
	var members map[string]json.RawMessage
	var failure struct {
		Code    int
		Message string
	}
	switch {
	case !utf8.Valid(text) || bytes.ContainsAny(text, "\r\n") || json.Unmarshal(text, &members) != nil:
		t.Fatalf("%q is not a JSON object on one line", text)
	case members["id"] == nil && members["error"] != nil: // As revision 2026-07-28 says "null".
		return response(t, append([]byte(`{"id":null,`), text[1:]...))
	case len(members) != 3 || string(members["jsonrpc"]) != `"2.0"` || members["id"] == nil:
		t.Fatalf("%s is not a response", text)
	case members["error"] == nil && !bytes.HasPrefix(members["result"], []byte("{")):
		t.Fatalf("%s has no result", text)
	case members["error"] != nil && (json.Unmarshal(members["error"], &failure) != nil || failure.Code == 0):
		t.Fatalf("%s has a malformed error", text)
	case strings.Contains(failure.Message, "failed inside this server"):
		t.Fatalf("%s reports a panic", text)
	}
	if id = string(members["id"]); !strings.ContainsAny(id[:1], `"-0123456789n`) {
		t.Fatalf("%s has an id of the wrong type", text)
	}
	return id
}

// responses reads one response or a batch of them, and passes over notifications.
func responses(t *testing.T, lines []byte) (ids []string) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data: ")))
		var batch []json.RawMessage
		switch {
		case len(line) == 0 || string(line) == "event: message":
		case bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","method":"notifications/`)) && json.Valid(line):
		case json.Unmarshal(line, &batch) == nil && len(batch) > 0:
			for _, element := range batch {
				ids = append(ids, response(t, element))
			}
		default:
			ids = append(ids, response(t, line))
		}
	}
	return ids
}

// Over HTTP and stdio, whatever comes back is JSON-RPC, and a request gets one response with its id.
func FuzzDispatcher(f *testing.F) {
	const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	for _, message := range []string{
		`{"jsonrpc":"2.0","id":"a\u0062","method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{"roots":{}}}}`,
		`{"jsonrpc":"2.0","id":-1.5e3,"method":"tools/call","params":{"name":"get_x","arguments":{"a":1,"a":"\ud800"}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_x","requestState":"x","inputResponses":{},` + modern + `}}`,
		`{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"triage","arguments":{"who":1}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"docs://guide",` + modern + `}}`,
		`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}},7]`,
		`{"jsonrpc":"2.0","id":"q","result":{}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		f.Add([]byte(message))
	}
	r := serve(f, `confirm "get_x"`+contextNodes+getX, ok)
	f.Fuzz(func(t *testing.T, body []byte) {
		var members map[string]json.RawMessage
		var method string
		var params struct {
			Name, URI string
			Meta      map[string]any `json:"_meta"`
		}
		_, _, _ = json.Unmarshal(body, &members), json.Unmarshal(members["method"], &method), json.Unmarshal(members["params"], &params)
		id := string(members["id"])
		check := func(transport string, out []byte) {
			ids := responses(t, out)
			if isRequest := method != "" && id != ""; isRequest && (len(ids) != 1 || ids[0] != id && ids[0] != "null" && bytes.Count(body, []byte(`"id"`)) == 1) {
				t.Errorf("over %s, the request %s was answered with %q", transport, id, out)
			}
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if method == "subscriptions/listen" {
			cancel()
		}
		request := httptest.NewRequestWithContext(ctx, "POST", "http://localhost/mcp", bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Mcp-Method": {method}, "Mcp-Name": {params.Name + params.URI}}
		if version, ok := params.Meta["io.modelcontextprotocol/protocolVersion"].(string); ok {
			request.Header.Set("Mcp-Protocol-Version", version)
		}
		recorder := httptest.NewRecorder()
		r.worker.ServeHTTP(recorder, request)
		check("HTTP", recorder.Body.Bytes())

		var out bytes.Buffer
		equal(t, r.worker.ServeStdio(t.Context(), bytes.NewReader(bytes.ReplaceAll(body, []byte("\n"), []byte(" "))), &out), nil)
		check("stdio", out.Bytes())
	})
}

// A manifest's templates are filled in one pass, and a value stays text in the path, the query and the body.
func FuzzManifestTemplates(f *testing.F) {
	f.Add("{{a}}-{{{b}}} {a} {{", `{{b}}&c="1"`, "${SECRETS.KEY}")
	f.Add("{{b}}", "x/y?z", "\\\n")
	f.Add("", "..", "")
	r := serve(f, getX, ok)
	f.Fuzz(func(t *testing.T, template, a, b string) {
		if !utf8.ValidString(template) || !utf8.ValidString(a) || !utf8.ValidString(b) || strings.Contains(template, "${") || strings.Contains(template, "{{__") || strings.Contains(template, "UPSTREAM") {
			return
		}
		r.t = t
		quoted := fmt.Sprintf("%+q", template)
		if !r.loads(strings.ReplaceAll(depot, "UPSTREAM", r.upstream.URL) + `tools: [{name: put, description: Put,
  parameters: {a: {type: string, required: true}, b: {type: string, required: true}},
  execute: {connection: api, method: PUT, path: "/x/{{a}}/y", query: {q: ` + quoted + `}, body: {list: [` + quoted + `]}}}]`) {
			if !regexp.MustCompile(`\{\{\w+\}\}`).MatchString(strings.NewReplacer("{{a}}", " ", "{{b}}", " ").Replace(template)) {
				t.Error("it names nothing undeclared, and does not compile")
			}
			return
		}
		arguments, _ := json.Marshal(map[string]string{"a": a, "b": b})
		request := httptest.NewRequest(http.MethodPost, "http://localhost/api/put", bytes.NewReader(arguments))
		request.Header.Set("Content-Type", "application/json")
		recorder := httptest.NewRecorder()
		r.worker.ServeHTTP(recorder, request)
		seen := r.take()
		if len(seen) == 0 {
			holds(t, recorder.Body.String(), `\\\"a\\\" must not`)
			return
		}
		want := strings.NewReplacer("{{a}}", a, "{{b}}", b).Replace(template)
		address, _ := url.Parse(strings.TrimPrefix(seen[0].line, "PUT "))
		var body map[string][]string
		if json.Unmarshal([]byte(seen[0].body), &body) != nil || !reflect.DeepEqual(body, map[string][]string{"list": {want}}) ||
			!reflect.DeepEqual(address.Query(), url.Values{"q": {want}}) || address.Path != "/v2/x/"+a+"/y" ||
			!slices.Equal(slices.Delete(strings.Split(address.EscapedPath(), "/"), 3, 4), []string{"", "v2", "x", "y"}) {
			t.Errorf("the upstream had %v, want %q in it", seen, want)
		}
	})
}

// loads serves a manifest, unless it does not compile.
func (r *rig) loads(manifest string) bool {
	_, err := compile.Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: "vurb.yaml", Content: []byte(manifest)}}, compile.Options{})
	if err == nil {
		r.loadManifest(manifest)
	}
	return err == nil
}
