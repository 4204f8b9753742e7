package acceptance

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// sdkUpstream is a server on the SDK, whose tools talk back.
type sdkUpstream struct {
	*mcp.Server
	cancelled chan struct{}
	asked     atomic.Int32
}

func newSDKUpstream() *sdkUpstream {
	u := &sdkUpstream{Server: mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil), cancelled: make(chan struct{}, 1)}
	for name, handler := range map[string]mcp.ToolHandler{"wait": u.wait, "ask": u.ask, "ask_confirmed": u.ask} {
		u.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
	}
	return u
}

func (u *sdkUpstream) wait(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 2, Message: "half"})
	<-ctx.Done()
	u.cancelled <- struct{}{}
	return nil, ctx.Err()
}

// ask relies on the SDK to put its question to an older client in the middle of the call.
func (u *sdkUpstream) ask(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if answer, ok := r.Params.InputResponses["name"].(*mcp.ElicitResult); ok {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf("%s, %v", r.Params.RequestState, answer.Content["name"])}}}, nil
	}
	u.asked.Add(1)
	question := &mcp.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"name": question}, RequestState: "hello"}, nil
}

// forEachPair runs a test with each kind of client, in front of an upstream of each era.
func forEachPair(t *testing.T, test func(*testing.T, *rig, *sdkUpstream, connector)) {
	t.Parallel()
	for _, era := range []string{"modern", "legacy", "sse"} {
		t.Run("to-"+era, func(t *testing.T) {
			t.Parallel()
			var upstream *sdkUpstream
			forEachClientOf(t, func(t *testing.T) *rig {
				upstream = newSDKUpstream()
				server := upstream.Server
				get := func(*http.Request) *mcp.Server { return server }
				var handler http.Handler = mcp.NewSSEHandler(get, nil)
				if era != "sse" {
					handler = mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: era == "modern", PropagateRequestCancellation: era == "modern"})
				}
				return serve(t, fronting(`can "wait"; can "ask"; can "ask_confirmed"`)+`confirm "ask_confirmed" message="Sure?"`, handler.ServeHTTP)
			}, func(t *testing.T, r *rig, connect connector) { test(t, r, upstream, connect) })
		})
	}
}

func TestProgressAndCancellationCrossEras(t *testing.T) {
	forEachPair(t, func(t *testing.T, _ *rig, upstream *sdkUpstream, connect connector) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session := connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			equal(t, fmt.Sprintf("%v %v %s", r.Params.ProgressToken, r.Params.Total, r.Params.Message), "mine 2 half")
			cancel()
		}})
		holds(t, asJSON(session.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": "mine"}})), "canceled")
		<-upstream.cancelled
	})
}

func TestQuestionsCrossEras(t *testing.T) {
	forEachPair(t, func(t *testing.T, r *rig, upstream *sdkUpstream, connect connector) {
		questions := make(chan string, 10)
		person := func(action string) *mcp.ClientSession {
			return connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				if questions <- r.Params.Message; r.Params.Message == "Sure?" {
					return &mcp.ElicitResult{Action: action}, nil
				}
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
			}})
		}
		willing := person("accept")
		holds(t, asJSON(callTool(t, willing, "ask", `{}`), nil), "hello, Ada")
		holds(t, asJSON(callTool(t, willing, "ask_confirmed", `{}`), nil), "hello, Ada")
		holds(t, asJSON(callTool(t, person("decline"), "ask_confirmed", `{}`), nil), "did not confirm")
		close(questions)
		var asked []string
		for question := range questions {
			asked = append(asked, question)
		}
		equal(t, strings.Join(asked, " "), "Who? Sure? Who? Sure?")
		equal(t, upstream.asked.Load(), 2)

		// The HTTP API cannot be asked, and is told so at once.
		equal(t, r.call("ask", `{}`).IsError, true)
	})
}

func TestAHeldCallTakesOneAnswerAndOnlyItsOwn(t *testing.T) {
	upstream := notes(mcptest.Legacy)
	answers := make(chan string, 1)
	upstream.Handle = func(r *mcptest.Request) bool {
		switch {
		case r.Method == "tools/call":
			r.Send(`{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"Who?"}}`)
			r.Reply(`{"content":[],"structuredContent":` + <-answers + `}`)
		case string(r.ID) == `"q"`:
			answers <- r.Body
		default:
			return false
		}
		return true
	}
	r := serve(t, twoTools, upstream.ServeHTTP)
	state := r.ask("a", `{"x":1}`)
	answer := func(tool, arguments string) string {
		return r.modern("tools/call", tool, `"name":"`+tool+`","arguments":`+arguments+`,"requestState":"`+state+`","inputResponses":{"upstream":{"n":1.0}},`).body
	}
	holds(t, answer("a", `{"x":2}`), "no call is waiting")
	holds(t, answer("b", `{"x":1}`), "no call is waiting")
	holds(t, answer("a", `{"x":1}`), `"id":"q","result":{"n":1.0}`)
	holds(t, answer("a", `{"x":1}`), "no call is waiting")
	equal(t, len(upstream.Received("tools/call")), 1)
	lacks(t, upstream.Received("initialize")[0].Body, "roots")
}

func TestOnOneStreamALogLineReachesOnlyItsCaller(t *testing.T) {
	const line = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"for one caller"}}`
	upstream, waiting := notes(mcptest.SSE), make(chan *mcptest.Request)
	upstream.Handle = func(r *mcptest.Request) bool {
		switch r.Params.Name {
		case "a":
			waiting <- r
		case "b":
			r.Send(line)
		}
		return r.Params.Name == "a"
	}
	r := serve(t, twoTools, upstream.ServeHTTP)
	hears := func() bool {
		return strings.Contains(r.rpc("tools/call", `{"name":"b"}`, "Accept", "text/event-stream, application/json").body, "for one caller")
	}
	equal(t, hears(), true)

	ctx, giveUp := context.WithCancel(t.Context())
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/api/a", strings.NewReader(`{}`))
	request.Header.Set("Content-Type", "application/json")
	go func() { _, _ = http.DefaultClient.Do(request) }() //nolint:bodyclose // It never gets a response.
	other := <-waiting
	equal(t, hears(), false)

	// The upstream may go on with a call that has been cancelled.
	giveUp()
	comesTrue(t, "the upstream is told", func() bool { return len(upstream.Received("notifications/cancelled")) == 1 })
	equal(t, hears(), false)
	other.Reply(`{}`)
	equal(t, hears(), true)
}
