package acceptance

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type connector func(*mcp.ClientOptions) *mcp.ClientSession

// forEachClient runs a test with the SDK's client, on each transport and in each era.
func forEachClient(t *testing.T, guardfile string, test func(*testing.T, *rig, connector)) {
	forEachClientOf(t, func(t *testing.T) *rig { return serve(t, guardfile, ok) }, test)
}

func forEachClientOf(t *testing.T, start func(*testing.T) *rig, test func(*testing.T, *rig, connector)) {
	for _, version := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "sse"} {
		t.Run(version, func(t *testing.T) {
			r := start(t)
			test(t, r, func(options *mcp.ClientOptions) *mcp.ClientSession {
				var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", MaxRetries: -1}
				pinned := version
				if version == "sse" {
					transport, pinned = &mcp.SSEClientTransport{Endpoint: r.url + "/sse"}, "2025-11-25"
				}
				session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
					Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: pinned})
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = session.Close() })
				equal(t, session.InitializeResult().ProtocolVersion, pinned)
				return session
			})
		})
	}
}

func callTool(t *testing.T, session *mcp.ClientSession, name, arguments string) *mcp.CallToolResult {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func asJSON(value any, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

const contextNodes = `
instructions { text "One."; text "Two." }
icon "data:image/png;base64,AAAA" sizes="48x48"
resource "guide" uri="docs://guide" priority=0.5 { audience "assistant"; text "Line 1"; text ""; text "Line 3" }
prompt "triage" { argument "who" required=#true; argument "when"; text "Ask {who} {when} {other}" }
`

func TestEveryClientListsCallsAndReads(t *testing.T) {
	forEachClient(t, contextNodes+getX, func(t *testing.T, _ *rig, connect connector) {
		session, ctx := connect(nil), t.Context()
		holds(t, asJSON(session.InitializeResult(), nil), `\n\nOne.\nTwo."`, `"mimeType":"image/png","sizes":["48x48"]`)
		holds(t, asJSON(session.ListTools(ctx, nil)), `"name":"get_x"`, `"name":"mcp_beaver_info"`)
		holds(t, asJSON(callTool(t, session, "get_x", `{}`), nil), `"result":{"ok":true}`)
		equal(t, callTool(t, session, "nothing", `{}`).IsError, true)
		holds(t, asJSON(session.ListResources(ctx, nil)), `"audience":["assistant"],"priority":0.5`)
		holds(t, asJSON(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "docs://guide"})), `"text":"Line 1\n\nLine 3"`)
		holds(t, asJSON(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "docs://none"})), "error: ")
		holds(t, asJSON(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "triage", Arguments: map[string]string{"who": "{when}"}})), `"Ask {when}  {other}"`)
		holds(t, asJSON(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "triage"})), "needs the argument")
	})
}

func TestEveryClientHearsOfAReload(t *testing.T) {
	forEachClient(t, getX, func(t *testing.T, r *rig, connect connector) {
		changed := make(chan struct{}, 1000)
		session := connect(&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }})
		// The client opens its stream in the background, so the list changes until it hears.
		for round := 0; len(changed) == 0; round++ {
			r.load([]string{wrap(`can get y { path "/y" }`), getX}[round%2])
			callTool(t, session, "mcp_beaver_info", `{}`)
			if round == 500 {
				t.Fatal("the client never heard")
			}
		}
	})
}

func TestGivingUpCancelsTheUpstreamRequest(t *testing.T) {
	arrived, cancelled := make(chan struct{}), make(chan struct{})
	forEachClientOf(t, func(t *testing.T) *rig {
		return serve(t, getX, func(_ http.ResponseWriter, request *http.Request) {
			arrived <- struct{}{}
			<-request.Context().Done()
			cancelled <- struct{}{}
		})
	}, func(t *testing.T, _ *rig, connect connector) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-arrived; cancel() }()
		holds(t, asJSON(connect(nil).CallTool(ctx, &mcp.CallToolParams{Name: "get_x"})), "canceled")
		<-cancelled
	})
}
