package acceptance

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

var publicFiles = fronting(`can-read "file:///pub/*"`)

// announcing makes a server take subscriptions to resources.
func announcing(upstream *mcptest.Server) *mcptest.Server {
	upstream.Handle = func(r *mcptest.Request) bool {
		greeting := "initialize"
		if upstream.Kind == mcptest.Modern || upstream.Kind == mcptest.ModernJSON {
			greeting = "server/discover"
		}
		mine := r.Method == greeting || strings.HasSuffix(r.Method, "subscribe")
		if mine {
			r.Reply(`{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"resources":{"subscribe":true}}}`)
		}
		return mine
	}
	return upstream
}

func update(upstream *mcptest.Server, uri string) {
	upstream.Broadcast(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":%q}}`, uri))
}

func TestEveryClientHearsOfAnUpdateToWhatItSubscribedTo(t *testing.T) {
	t.Parallel()
	var upstream *mcptest.Server
	forEachClientOf(t, func(t *testing.T) *rig {
		upstream = announcing(notes(mcptest.Legacy))
		return serve(t, publicFiles, upstream.ServeHTTP)
	}, func(t *testing.T, _ *rig, connect connector) {
		heard := make(chan string, 100)
		session := connect(&mcp.ClientOptions{ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { heard <- r.Params.URI }})
		equal(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "file:///pub/a"}), nil)
		equal(t, <-heard, "file:///pub/a") // The subscription is in place.
		update(upstream, "file:///pub/ab")
		update(upstream, "file:///pub/a/part")
		equal(t, <-heard, "file:///pub/a")
		equal(t, session.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "file:///pub/a"}), nil)
		comesTrue(t, "the upstream is told", func() bool { return len(upstream.Received("resources/unsubscribe")) == 1 })
		equal(t, len(heard), 0)
	})
}

func TestASubscriptionOutlastsARestartButNotItsGrant(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		r := serve(t, publicFiles, announcing(upstream).ServeHTTP)
		client := r.overLines(t)
		client.send(`{"jsonrpc":"2.0","id":7,"method":"subscriptions/listen","params":{"notifications":{"promptsListChanged":true,"resourceSubscriptions":["file:///pub/a","file:///hidden"]},` +
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
		holds(t, client.next(), "acknowledged", `"resourceSubscriptions":["file:///pub/a"]`)
		holds(t, client.next(), "resources/updated", `subscriptionId":7`, `"uri":"file:///pub/a"`)
		update(upstream, "file:///pub/a")
		holds(t, client.next(), "resources/updated")

		upstream.Restart()
		comesTrue(t, "it subscribes again", func() bool {
			asked := upstream.Received("resources/subscribe")
			for _, listen := range upstream.Received("subscriptions/listen") {
				if strings.Contains(listen.Body, "file:///pub/a") {
					asked = append(asked, listen)
				}
			}
			return len(asked) > 1
		})

		r.load(fronting(`can-read "file:///other"`))
		for line := client.next(); !strings.Contains(line, "prompts/list_changed"); line = client.next() {
			holds(t, line, "resources/updated") // Of the restart.
		}
		update(upstream, "file:///pub/a")
		r.load(fronting(`can-read "file:///third"`))
		holds(t, client.next(), "prompts/list_changed")
	})
}
