package acceptance

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// roundRobin sends each request to the next worker.
type roundRobin struct {
	all   []worker
	token string
	turn  atomic.Int64
}

func (b *roundRobin) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = strings.TrimPrefix(b.all[int(b.turn.Add(1))%len(b.all)].url, "http://")
	request.Header.Set("Authorization", "Bearer "+b.token)
	return http.DefaultTransport.RoundTrip(request)
}

func TestOlderClientsConfirmAndHearOfPushesWithNoStickyRouting(t *testing.T) {
	for name, transport := range map[string]func(*http.Client) mcp.Transport{
		"sse": func(c *http.Client) mcp.Transport {
			return &mcp.SSEClientTransport{Endpoint: "http://localhost/servers/s/sse", HTTPClient: c}
		},
		"streamable": func(c *http.Client) mcp.Transport {
			return &mcp.StreamableClientTransport{Endpoint: "http://localhost/servers/s/mcp", HTTPClient: c}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			balancer := &roundRobin{all: r.workers(3)}
			r.push(confirmed)
			balancer.token = r.token("server:s").GetSecret()
			var action atomic.Value
			changed := make(chan struct{}, 1)
			session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: action.Load().(string)}, nil
				},
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
			}).Connect(t.Context(), transport(&http.Client{Transport: balancer}), &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
			defer session.Close() //nolint:errcheck // The test is over.

			for _, answer := range []string{"accept", "decline", "accept", "accept"} {
				action.Store(answer)
				equal(t, must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_x"})).IsError, answer == "decline")
			}
			equal(t, r.upstreamCalls.Load(), 3)

			r.push(grants("/x", `can get y { path "/y" }`))
			<-changed
			equal(t, must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_y"})).IsError, false)
		})
	}
}

// openSSE returns the path to post to, and the rest of the stream.
func (w worker) openSSE(t *testing.T, token string) (string, io.Reader) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+"/servers/s/sse", nil))
	request.Header.Set("Authorization", "Bearer "+token)
	stream := bufio.NewReader(must(http.DefaultClient.Do(request)).Body) //nolint:bodyclose // The test's end closes it.
	must(stream.ReadString('\n'))
	return strings.TrimSpace(strings.TrimPrefix(must(stream.ReadString('\n')), "data:")), stream
}

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestAStreamBelongsToItsCallerWhileTheTokenLasts(t *testing.T) {
	r := newRig(t)
	all := r.workers(2)
	r.push(grants("/x"))
	own, another := r.token("server:s"), r.token("server:s")
	path, stream := all[0].openSSE(t, own.GetSecret())

	equal(t, send("POST", all[1].url+path, own.GetSecret(), ping).status, 202)
	equal(t, send("POST", all[1].url+path, another.GetSecret(), ping).status, 404)
	equal(t, send("POST", all[1].url+path[:len(path)-4], own.GetSecret(), ping).status, 404)

	must(r.admin.RevokeToken(t.Context(), &beaverv1.RevokeTokenRequest{Id: own.GetId()}))
	for _, w := range all {
		equal(t, w.getX(own.GetSecret()).status, 401)
	}
	equal(t, strings.Count(string(must(io.ReadAll(stream))), `"result"`), 1)
}

func TestAStrangerAtAWorkersAddressLearnsNothing(t *testing.T) {
	r := newRig(t)
	var seen atomic.Value
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		seen.Store(string(must(httputil.DumpRequest(request, true))))
		http.NotFound(w, request)
	}))
	moved := r.worker("moved", func(config *fleet.Config) { config.Advertise = stranger.Listener.Addr().String() })
	other := r.worker("other")
	r.push(grants("/x"))
	token := r.token("server:s").GetSecret()
	path, _ := moved.openSSE(t, token)

	equal(t, send("POST", other.url+path, token, ping).status, 404)
	holds(t, seen.Load(), "POST /relay")
	equal(t, strings.Contains(seen.Load().(string), token) || strings.Contains(seen.Load().(string), "jsonrpc"), false)

	stranger.Close()
	holds(t, send("POST", other.url+path, token, ping).body, "open the stream again")
}
