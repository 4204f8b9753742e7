package acceptance

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// rig is a worker that serves one guardfile, in which UPSTREAM is the upstream's URL.
type rig struct {
	t        testing.TB
	url      string
	upstream *httptest.Server
	worker   *dataplane.Worker
	files    []*beaverv1.File

	mu   sync.Mutex
	log  bytes.Buffer
	seen []sent
}

type sent struct {
	line, body string
	header     http.Header
}

type option func(*rig, *dataplane.Config)

func configured(change func(*dataplane.Config)) option {
	return func(_ *rig, c *dataplane.Config) { change(c) }
}

func withFile(name, content string) option {
	return func(r *rig, _ *dataplane.Config) {
		r.files = append(r.files, &beaverv1.File{Name: name, Content: []byte(content)})
	}
}

// wrap returns a guardfile that holds the grants, and takes no credential.
func wrap(grants string) string {
	return "wrap test {\nbase-url \"UPSTREAM/v1\"\nauth none\n" + grants + "\n}\n"
}

func replying(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	}
}

func answering(body string) http.HandlerFunc { return replying("application/json", body) }

var ok = answering(`{"ok":true}`)

func serve(t testing.TB, guardfile string, upstream http.HandlerFunc, options ...option) *rig {
	t.Helper()
	r := &rig{t: t}
	r.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.mu.Lock()
		r.seen = append(r.seen, sent{request.Method + " " + request.RequestURI, string(body), request.Header})
		r.mu.Unlock()
		upstream(w, request)
	}))
	t.Cleanup(r.upstream.Close)

	var config dataplane.Config
	config.Log = slog.New(slog.NewJSONHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug}))
	for _, o := range options {
		o(r, &config)
	}
	r.worker = dataplane.New(config)
	r.load(guardfile)
	front := httptest.NewServer(r.worker)
	t.Cleanup(func() {
		r.worker.Swap(dataplane.State{})
		front.CloseClientConnections()
		front.Close()
	})
	r.url = front.URL
	return r
}

func (r *rig) load(guardfile string) {
	r.t.Helper()
	entry := &beaverv1.File{Name: "test.mcp.kdl", Content: []byte(strings.ReplaceAll(guardfile, "UPSTREAM", r.upstream.URL))}
	compiled, err := compile.Sources(&beaverv1.Sources{Entry: entry, Attachments: r.files}, compile.Options{})
	if err != nil {
		r.t.Fatal(err)
	}
	server, err := r.worker.Load(dataplane.Definition{
		Definition: pipeline.Definition{Name: "test", Spec: entry.GetName(), Policy: compiled.Policy}, Public: true,
	})
	if err != nil {
		r.t.Fatal(err)
	}
	r.worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{"test": server}, Root: "test"})
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// take returns the requests that the upstream has had since it was last asked.
func (r *rig) take() []sent {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.seen
	r.seen = nil
	return seen
}

func (r *rig) only() sent {
	r.t.Helper()
	seen := r.take()
	if len(seen) != 1 {
		r.t.Fatalf("the upstream had %d requests, want 1: %v", len(seen), seen)
	}
	return seen[0]
}

func (r *rig) none() {
	r.t.Helper()
	if seen := r.take(); len(seen) > 0 {
		r.t.Fatalf("the upstream had %v, want nothing", seen)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do sends JSON. headers are names and values in turn.
func (r *rig) do(method, path, body string, headers ...string) reply {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Error(err)
		return reply{}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}
}

type outcome struct {
	reply
	Content []struct {
		Type, Text, Data, MimeType string
		Resource                   struct{ MimeType, Blob string }
	}
	StructuredContent json.RawMessage
	IsError           bool
}

func (o outcome) text() string {
	if len(o.Content) == 0 {
		return o.body
	}
	return o.Content[0].Text
}

func (o outcome) part(name string) string {
	var envelope map[string]json.RawMessage
	_ = json.Unmarshal(o.StructuredContent, &envelope)
	return string(envelope[name])
}

func (r *rig) call(tool, arguments string, headers ...string) outcome {
	r.t.Helper()
	o := outcome{reply: r.do("POST", "/api/"+tool, arguments, headers...)}
	if err := json.Unmarshal([]byte(o.body), &o); err != nil {
		r.t.Errorf("%v in %q", err, o.body)
	}
	return o
}

func (r *rig) succeeds(tool, arguments string, headers ...string) outcome {
	r.t.Helper()
	o := r.call(tool, arguments, headers...)
	if o.status != http.StatusOK || o.IsError {
		r.t.Fatalf("%s %s failed: %d %s", tool, arguments, o.status, o.body)
	}
	return o
}

func (r *rig) fails(tool, arguments string, status int, words string) outcome {
	r.t.Helper()
	o := r.call(tool, arguments)
	if o.status != status || !o.IsError || !strings.Contains(o.text(), words) {
		r.t.Errorf("%s %s gave %d %s, want an error with %d and %q", tool, arguments, o.status, o.body, status, words)
	}
	return o
}

// rpc sends a request of a revision that has a handshake.
func (r *rig) rpc(method, params string, headers ...string) reply {
	r.t.Helper()
	return r.do("POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`, headers...)
}

// modern sends a request of revision 2026-07-28, from a client that can elicit.
// members are those of params, each followed by a comma.
func (r *rig) modern(method, name, members string, headers ...string) reply {
	r.t.Helper()
	params := `{` + members + `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}`
	return r.rpc(method, params, append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", name}, headers...)...)
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%.2000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q appears in\n%.2000s", part, text)
		}
	}
}
