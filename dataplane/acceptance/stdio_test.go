package acceptance

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

func (r *rig) connectStdio(t *testing.T, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() { out.CloseWithError(r.worker.ServeStdio(t.Context(), in, out)) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	equal(t, session.InitializeResult().ProtocolVersion, version)
	return session
}

func TestStdioCallsAsksAndCancels(t *testing.T) {
	for _, version := range []string{"2026-07-28", "2025-06-18"} {
		t.Run(version, func(t *testing.T) {
			arrived, cancelled := make(chan struct{}), make(chan struct{})
			r := serve(t, `confirm "create_x"; `+wrap(`can get x { path "/x" }; can create x { path "/x" }`), func(w http.ResponseWriter, request *http.Request) {
				if request.Method == http.MethodGet {
					close(arrived)
					stalling(w, request)
					close(cancelled)
				}
				ok(w, request)
			})
			session := r.connectStdio(t, version, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept"}, nil
			}})
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "get_x"}) }()
			<-arrived
			holds(t, asJSON(callTool(t, session, "create_x", `{}`), nil), `"result":{"ok":true}`)
			cancel()
			<-cancelled
		})
	}
}

func TestStdioGoesOnAfterABadLineAndAnswersBeforeItEnds(t *testing.T) {
	r := serve(t, getX, ok, configured(func(c *dataplane.Config) { c.MaxMCPBytes = 100 }))
	var out strings.Builder
	in := "not JSON\n\n" + strings.Repeat("x", 200_000) + "\r\n" + `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"get_x"}}`
	equal(t, r.worker.ServeStdio(t.Context(), strings.NewReader(in), &out), nil)
	lines := strings.Split(out.String(), "\n")
	if len(lines) != 4 {
		t.Fatalf("got %q", lines)
	}
	holds(t, lines[0], `"code":-32700`)
	holds(t, lines[1], "over the limit of 100 bytes")
	holds(t, lines[2], `"id":7`, `"result":{"ok":true}`)
}

// lineClient speaks stdio a line at a time.
type lineClient struct {
	to   io.Writer
	from *bufio.Reader
}

func (r *rig) overLines(t *testing.T) lineClient {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() { out.CloseWithError(r.worker.ServeStdio(t.Context(), in, out)) }()
	t.Cleanup(func() { _, _ = in.Close(), fromServer.Close() })
	return lineClient{toServer, bufio.NewReader(fromServer)}
}

func (c lineClient) send(line string) { _, _ = io.WriteString(c.to, line+"\n") }

func (c lineClient) next() string {
	line, _ := c.from.ReadString('\n')
	return strings.TrimSpace(line)
}

func TestStdioTakesBatchesInTheRevisionsThatHaveThem(t *testing.T) {
	const batch = `[{"jsonrpc":"2.0","id":2,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"},7,{"jsonrpc":"2.0","id":3,"method":"ping"}]`
	for version, want := range map[string]string{"2025-03-26": "2 null 3", "2025-06-18": "null"} {
		client := serve(t, getX, ok).overLines(t)
		client.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + version + `"}}`)
		client.next()
		client.send(batch)
		equal(t, strings.Join(responses(t, []byte(client.next())), " "), want)
	}
}

func TestStdioAnswersNoNotification(t *testing.T) {
	const lines = `{"jsonrpc":"2.0","method":"notifications/other","params":{"name":1}}
[{"jsonrpc":"2.0","method":"notifications/other"}]`
	var out strings.Builder
	equal(t, serve(t, getX, ok).worker.ServeStdio(t.Context(), strings.NewReader(lines), &out), nil)
	equal(t, out.String(), "")
}
