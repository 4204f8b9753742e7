package acceptance

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAnOlderClientHearsOfUpdatesWithNoStickyRouting(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "files"}, &mcp.ServerOptions{
		Capabilities:       &mcp.ServerCapabilities{Resources: &mcp.ResourceCapabilities{Subscribe: true}},
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(func() { _ = upstream.Config.Close() })
	r := newRig(t)
	balancer := &roundRobin{all: r.workers(3)}
	r.push(fmt.Sprintf(`mcp-upstream "s" { url %q; can-read "file:///*" }`, upstream.URL))
	balancer.token = r.token("server:s").GetSecret()

	heard := make(chan string, 100)
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { heard <- r.Params.URI },
	}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: "http://localhost/servers/s/mcp", HTTPClient: &http.Client{Transport: balancer}},
		&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	defer session.Close()                                                 //nolint:errcheck // The test is over.
	for _, uri := range []string{"file:///a", "file:///b", "file:///c"} { // One through each worker.
		equal(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri}), nil)
		equal(t, <-heard, uri)
		equal(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: uri}), nil)
		equal(t, <-heard, uri)
	}
}
