package acceptance

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

// hangUp stands for a connection that breaks after the request has arrived.
const hangUp = 0

// inTurn answers with each status in turn, and then with 200.
func inTurn(statuses ...int) http.HandlerFunc {
	var count atomic.Int64
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Connection", "close") // So that net/http never sends a request again on its own.
		switch turn := int(count.Add(1)); {
		case turn > len(statuses):
			ok(w, request)
		case statuses[turn-1] == hangUp:
			panic(http.ErrAbortHandler)
		default:
			refusing(statuses[turn-1], "busy")(w, request)
		}
	}
}

func stalling(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

func TestRetryNeverRepeatsWhatMayHaveWritten(t *testing.T) {
	guardfile := `retry "*" attempts=4 backoff="1ms"; ` + wrap(`can get x { path "/x" }; can set x { path "/x"; body "a" }; can create x { path "/x" }`)
	for _, c := range []struct {
		tool     string
		statuses []int
		requests int
		succeeds bool
	}{
		{"get_x", []int{hangUp, 502, 504}, 4, true},
		{"get_x", []int{429, 503, 503, 503}, 4, false},
		{"get_x", []int{500}, 1, false},
		{"get_x", []int{404}, 1, false},
		{"set_x", []int{429, 503}, 3, true},
		{"set_x", []int{hangUp}, 1, false},
		{"set_x", []int{504}, 1, false},
		{"create_x", []int{503}, 1, false},
	} {
		r := serve(t, guardfile, inTurn(c.statuses...))
		if o, sent := r.call(c.tool, `{}`), r.take(); o.IsError == c.succeeds || len(sent) != c.requests {
			t.Errorf("%s after %v sent %d requests, and gave %s", c.tool, c.statuses, len(sent), o.body)
		}
	}
}

func TestRetryDoesNotWaitPastTheCall(t *testing.T) {
	r := serve(t, `retry "get_x" backoff="1ms"; `+getX, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Retry-After", "25")
		refusing(http.StatusTooManyRequests, "later")(w, request)
	}, configured(func(c *dataplane.Config) { c.CallTimeout = 20 * time.Second }))
	r.fails("get_x", `{}`, 502, "(Retry-After: 25): later")
	r.only()
}

func TestManifestRetriesOnlyWhatIsIdempotent(t *testing.T) {
	manifest := strings.Replace(depot, "type: rest", "type: rest, retry: {max_attempts: 2, backoff_ms: 100}", 1) + `tools:
  - {name: add, description: D, execute: &post {connection: api, method: POST, path: /}}
  - {name: upsert, description: D, annotations: {idempotentHint: true}, execute: *post}`
	r := serveManifest(t, manifest, inTurn(503, 503))
	r.fails("add", `{}`, 502, `"status":503`)
	r.succeeds("upsert", `{}`)
	equal(t, len(r.take()), 3)
}

func TestTimeoutCancelsTheRequest(t *testing.T) {
	r := serve(t, `timeout "get_x" after="20ms"; timeout "*" after="1h"; `+getX, stalling)
	r.fails("get_x", `{}`, 504, "time limit of 20ms")
}

func TestCircuitBreakerOpensOnFailuresInARow(t *testing.T) {
	r := serve(t, `circuit-breaker threshold=2 reset="1h"; retry "get_x" attempts=2 backoff="1ms"; `+getX, inTurn(503, 503, 404, 500, hangUp, 429))
	for _, words := range []string{"503", "404", "500", "429"} {
		r.fails("get_x", `{}`, 502, words)
	}
	equal(t, len(r.take()), 6)
	r.fails("get_x", `{}`, 503, "circuit breaker is open; try again in 3")
	r.none()
}

func TestManifestHasABreakerForEachConnection(t *testing.T) {
	r := serveManifest(t, manifestHead+`
settings: {circuit_breaker: {threshold: 1}}
connections: {a: &api {type: rest, base_url: UPSTREAM}, b: *api}
tools:
  - {name: a, description: D, execute: {connection: a, method: GET, path: /}}
  - {name: b, description: D, execute: {connection: b, method: GET, path: /}}
resources: [{name: A, uri: "d://a", execute: {type: connection, connection: a}}]
`, inTurn(500))
	r.fails("a", `{}`, 502, "500")
	r.fails("a", `{}`, 503, "seconds")
	holds(t, r.rpc("resources/read", `{"uri":"d://a"}`).body, "circuit breaker")
	r.succeeds("b", `{}`)
	equal(t, len(r.take()), 2)
}

func TestManifestCapsCallsInFlight(t *testing.T) {
	arrived, release, done := make(chan struct{}, 2), make(chan struct{}), make(chan outcome)
	r := serveManifest(t, depot+getTool("")+"settings: {lifecycle: {max_connections: 1, idle_timeout_minutes: 1}}", func(w http.ResponseWriter, request *http.Request) {
		arrived <- struct{}{}
		<-release
		ok(w, request)
	})
	go func() { done <- r.call("get", `{}`) }()
	<-arrived
	for _, refused := range []reply{r.call("get", `{}`).reply, r.rpc("tools/call", `{"name":"get"}`)} {
		equal(t, refused.status, http.StatusServiceUnavailable)
		equal(t, refused.header.Get("Retry-After"), "1")
	}
	close(release)
	equal(t, (<-done).IsError, false)
	r.succeeds("get", `{}`)
}

func TestTimeoutAndBreakerBindAProxiedTool(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "slow", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "object"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return nil, nil, errors.New("the tool objects")
	})
	mcp.AddTool(server, &mcp.Tool{Name: "stall"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		<-t.Context().Done()
		return nil, nil, nil
	})
	upstream := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	r := serve(t, `timeout "stall" after="50ms"; circuit-breaker threshold=1; mcp-upstream "slow" { url "UPSTREAM"; can "object"; can "stall" }`, upstream.ServeHTTP)
	for range 2 {
		r.fails("object", `{}`, 502, "the tool objects")
	}
	r.fails("stall", `{}`, 504, "time limit of 50ms")
	r.fails("object", `{}`, 503, "circuit breaker is open")
}
