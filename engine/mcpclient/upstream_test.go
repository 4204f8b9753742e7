package mcpclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// inMemory reaches a server with no socket, so that a test can own the clock. It offers no stream.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		w.WriteHeader(http.StatusNotFound)
	} else {
		m.ServeHTTP(w, r)
	}
	return w.Result(), nil
}

func upstreamOf(t *testing.T, server http.Handler) *Upstream {
	endpoint := &beaverv1.McpEndpoint{Url: ir.Text("http://upstream.invalid"), Protocol: beaverv1.McpEndpoint_PROTOCOL_STREAMABLE}
	u := NewUpstream(&beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Endpoint{Endpoint: endpoint}}, Options{Transport: inMemory{server}})
	t.Cleanup(func() { _ = u.Close() })
	return u
}

func TestAChangeThatIsNotAnnouncedIsFoundByTheTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := (&mcptest.Server{Kind: mcptest.ModernJSON}).Offer(mcptest.Tool("a"))
		u := upstreamOf(t, server)
		for _, step := range []struct {
			after time.Duration
			want  string
		}{{0, "a"}, {9 * time.Minute, "a"}, {2 * time.Minute, "b"}} {
			time.Sleep(step.after)
			if state, err := u.Await(t.Context()); err != nil || state.Catalog.Tools[0].Name != step.want {
				t.Fatalf("%v later it has %+v and %v", step.after, state, err)
			}
			server.Offer(mcptest.Tool("b"))
		}
		if lists := len(server.Received("tools/list")); lists != 2 {
			t.Errorf("it was listed %d times", lists)
		}
	})
}

func TestAnUpstreamThatIsDownIsTriedLessAndLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mended := time.Now().Add(10 * time.Minute)
		server := &mcptest.Server{Kind: mcptest.ModernJSON, Handle: func(*mcptest.Request) bool { return time.Now().Before(mended) }}
		u := upstreamOf(t, server)
		if state, _ := u.Await(t.Context()); state.Session != nil {
			t.Fatal("it is up")
		}
		time.Sleep(12 * time.Minute)
		if tries := len(server.Received("server/discover")); u.Peek().Session == nil || tries < 12 || tries > 17 {
			t.Errorf("after %d tries its state is %+v", tries, u.Peek())
		}
	})
}

func TestAListWithoutEndIsGivenUp(t *testing.T) {
	for want, cursor := range map[string]func(*mcptest.Request) string{
		"same cursor twice":    func(*mcptest.Request) string { return "again" },
		"more than 1000 pages": func(r *mcptest.Request) string { return string(r.ID) },
	} {
		server := &mcptest.Server{Kind: mcptest.ModernJSON, Handle: func(r *mcptest.Request) bool {
			if r.Method == "tools/list" {
				r.Reply(fmt.Sprintf(`{"tools":[],"nextCursor":%q}`, cursor(r)))
			}
			return r.Method == "tools/list"
		}}
		if state, _ := upstreamOf(t, server).Await(t.Context()); state.Err == nil || !strings.Contains(state.Err.Error(), want) {
			t.Errorf("got %v, want %q", state.Err, want)
		}
	}
}

func TestAnEventStreamCannotSendCredentialsElsewhere(t *testing.T) {
	stream := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "event: endpoint\ndata: //other.invalid/messages\n\n")
	})
	endpoint := &beaverv1.McpEndpoint{Url: ir.Text("http://upstream.invalid"), Protocol: beaverv1.McpEndpoint_PROTOCOL_SSE}
	_, err := Dial(t.Context(), &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Endpoint{Endpoint: endpoint}}, Options{Transport: inMemory{stream}})
	if err == nil || !strings.Contains(err.Error(), "another origin") {
		t.Errorf("got %v", err)
	}
}
