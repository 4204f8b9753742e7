//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	callTimeout = 30 * time.Second
)

// A target is an MCP endpoint, and how to speak to it.
type target struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	SSE   bool   `json:"sse"`
	// SignedIn has a TypeScript client use the tokens of its last sign-in.
	SignedIn bool `json:"signedIn"`
}

// A session is a real MCP client's connection, whichever language the client is in.
type session interface {
	ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error)
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
}

// A client is one MCP library, speaking one protocol version.
type client struct {
	name, version string
	dial          func(t *testing.T, to target, version string) (s session, negotiated string)
}

var (
	goLegacy = client{"go", legacy, dialGo}
	goModern = client{"go", modern, dialGo}

	legacyClients = []client{goLegacy, {"typescript-v1", legacy, dialTypeScript(1)}, {"typescript-v2", legacy, dialTypeScript(2)}}
	modernClients = []client{goModern, {"typescript-v2", modern, dialTypeScript(2)}}
	allClients    = slices.Concat(legacyClients, modernClients)
)

// connect also checks the version, because clients fall back to an older one in silence.
func (c client) connect(t *testing.T, to target) session {
	t.Helper()
	s, negotiated := c.dial(t, to, c.version)
	if negotiated != c.version {
		t.Fatalf("%s negotiated protocol %q, want %s", c.name, negotiated, c.version)
	}
	return s
}

// eachClient runs test once for each client, one after another.
func eachClient(t *testing.T, clients []client, to target, test func(*testing.T, session)) {
	for _, c := range clients {
		t.Run(c.name+"@"+c.version, func(t *testing.T) { test(t, c.connect(t, to)) })
	}
}

func dialGo(t *testing.T, to target, version string) (session, string) {
	t.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: to.URL, HTTPClient: httpClient(to.Token)}
	if to.SSE {
		transport = &mcp.SSEClientTransport{Endpoint: to.URL, HTTPClient: httpClient(to.Token)}
	}
	s, err := mcp.NewClient(&mcp.Implementation{Name: "beaver-e2e", Version: "1"}, nil).
		Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, s.InitializeResult().ProtocolVersion
}

func httpClient(token string) *http.Client {
	return &http.Client{Transport: bearer(token), Timeout: callTimeout}
}

type bearer string

func (token bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(req)
}

type args map[string]any

func toolNames(t *testing.T, s session) []string {
	t.Helper()
	list, err := s.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return namesOf(list.Tools)
}

func namesOf(tools []*mcp.Tool) []string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

// call returns the upstream's reply to a tool call that must succeed.
func call[T any](t *testing.T, s session, tool string, arguments args) T {
	t.Helper()
	reply, err := tryCall[T](t.Context(), s, tool, arguments)
	if err != nil {
		t.Fatalf("%s %v: %v", tool, arguments, err)
	}
	return reply
}

// A toolError is a result with isError set, as opposed to a failure of the protocol.
type toolError string

func (e toolError) Error() string { return string(e) }

func tryCall[T any](ctx context.Context, s session, tool string, arguments args) (reply T, err error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return reply, err
	}
	if len(result.Content) != 1 {
		return reply, fmt.Errorf("got %d content items, want 1", len(result.Content))
	}
	text, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return reply, fmt.Errorf("got %T, want text", result.Content[0])
	}
	if result.IsError {
		return reply, toolError(text.Text)
	}

	var (
		whole    any
		envelope struct{ Result T }
	)
	if err := errors.Join(json.Unmarshal([]byte(text.Text), &whole), json.Unmarshal([]byte(text.Text), &envelope)); err != nil {
		return reply, err
	}
	if diff := cmp.Diff(whole, result.StructuredContent); diff != "" {
		return reply, fmt.Errorf("the contents differ (-text +structured):\n%s", diff)
	}
	return envelope.Result, nil
}
