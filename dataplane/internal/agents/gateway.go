// Package agents gives each of a gateway's agents its view of many servers. It
// only finds the tool that a call is for: the pipeline does the rest.
package agents

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Control is what agents need of the control plane.
type Control interface {
	pipeline.Overseer
	Account(context.Context, *beaverv1.ReadAccountRequest) (oauth.Token, error)
	Report(context.Context, []*beaverv1.UpstreamReport) error
}

// Options configure a Gateway.
type Options struct {
	Runtime *pipeline.Runtime
	Control Control
	// Pushed returns the current revision of a pushed server, or nil.
	Pushed func(name string) *mcp.Endpoint
	// Proxied returns the MCP servers behind a pushed one.
	Proxied  func(name string) []*beaverv1.McpUpstream
	Endpoint mcp.EndpointOptions
	// Idle is how long an owner's connection stays open unused.
	Idle time.Duration
}

// Gateway holds what outlives an update: connections, tokens and listings.
type Gateway struct {
	Options
	current atomic.Pointer[snapshot]
	// generation rises when any agent's tools may have changed.
	generation atomic.Uint64
	// reportAll asks for every connection to be reported again.
	reportAll atomic.Bool

	mu      sync.RWMutex // guards these two, and a change of snapshot
	links   map[linkKey]*link
	retired []*link

	keepers sync.Map // of *keeper, by holding
	pushed  sync.Map // of *offer, by the server's name
	served  sync.Map // of *atomic.Int64, by agent: when it last relied on its label

	life  context.Context
	stop  context.CancelFunc
	start sync.Once
	tasks sync.WaitGroup
}

// New returns a gateway that has no agents.
func New(o Options) *Gateway {
	g := &Gateway{Options: o, links: map[linkKey]*link{}}
	g.life, g.stop = context.WithCancel(context.Background())
	g.current.Store(newSnapshot(nil, nil, new(snapshot)))
	return g
}

// Set replaces all that the control plane has sent. pushed names the pushed servers.
func (g *Gateway) Set(items []*beaverv1.SyncItem, pushed iter.Seq[string]) {
	next := newSnapshot(items, pushed, g.current.Load())
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current.Store(next)
	g.generation.Add(1)
	if next.Gateway == nil && len(g.links) == 0 || g.life.Err() != nil {
		return
	}
	g.start.Do(func() {
		g.tasks.Go(func() { g.every(g.tend) })
		g.tasks.Go(func() { g.every(g.report) })
	})
	for key, l := range g.links {
		if server := next.servers[key.server]; server == nil || next.identity(server, key.holder) != l.identity {
			g.retire(key)
		}
	}
	for _, server := range next.GetServers() {
		if key := (linkKey{server: server.GetName()}); isShared(server) && g.links[key] == nil {
			g.links[key] = g.connect(next, server, "")
		}
	}
}

// Reconnected says that the control plane may have restarted, and forgotten our reports.
func (g *Gateway) Reconnected() { g.reportAll.Store(true) }

// Endpoint returns nil if there is no such agent.
func (g *Gateway) Endpoint(id string) *mcp.Endpoint {
	if v := g.view(id); v != nil {
		return v.endpoint()
	}
	return nil
}

// Close returns once every connection and command has ended.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.stop()
	for key := range g.links {
		g.retire(key)
	}
	for _, l := range g.retired {
		g.tasks.Go(l.close)
	}
	g.retired = nil
	g.mu.Unlock()
	g.tasks.Wait()
}
