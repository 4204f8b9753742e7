package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// linkKey gives each holder of an account a connection, or a process, of their own.
type linkKey struct {
	server string
	holder owner.ID
}

// link is one connection to a server.
type link struct {
	*proxy.Upstream
	name, identity string
	shared         bool
	// credential is the one that a command was started with.
	credential string

	// settled closes once the first attempt to connect has ended.
	settled chan struct{}
	opened  time.Time
	users   atomic.Int64
	used    atomic.Bool

	offering sync.Mutex
	offer    atomic.Pointer[offer]

	// These belong to tend and to report.
	idleSince      time.Time
	seen, reported sight
}

// sight is what matters of a connection's state.
type sight struct {
	catalog *mcpclient.Catalog
	down    string
}

func (g *Gateway) connect(s *snapshot, server *beaverv1.GatewayServer, holder owner.ID) *link {
	c := pipeline.Connection{Name: auditName(server), Spec: server.GetUpstream(), Providers: s.deployment(), Withheld: server.GetWithheld()}
	if agent.IsAdded(server) {
		c.PublicOnly = !s.GetAllowPrivateUrls()
		c.Providers = secret.Providers{Env: func(string) string { return "" }}
	}
	held := holdingFor(server, holder)
	c.Providers.Account = func(ctx context.Context, _, rejected string) (string, error) {
		return g.credential(ctx, held, rejected)
	}
	l := &link{
		Upstream: g.Runtime.Connect(c), name: c.Name, identity: s.identity(server, holder), shared: isShared(server),
		settled: make(chan struct{}), opened: time.Now(), idleSince: time.Now(),
	}
	go func() {
		defer close(l.settled)
		_, _ = l.Await(g.life) // Its state says how that went.
	}()
	return l
}

// auditName is what logs and the audit call a server.
func auditName(server *beaverv1.GatewayServer) string {
	if agent.IsAdded(server) {
		return server.GetOwner() + "/" + server.GetName()
	}
	return cmp.Or(server.GetPushed(), server.GetName())
}

var errChanged = errors.New("the gateway was changed at that moment")

// acquire returns a source's link, which stays open until it is released.
func (g *Gateway) acquire(ctx context.Context, from *source) (_ *link, err error) {
	var credential string
	if from.key.holder != "" && from.Server.GetUpstream().GetCommand() != nil { // A process cannot be handed a new token.
		if credential, err = g.credential(ctx, holdingFor(from.Server, from.key.holder), ""); err != nil {
			return nil, err
		}
	}
	take := func() *link {
		l := g.links[from.key]
		if l == nil || l.identity != from.identity || l.credential != credential {
			return nil
		}
		l.users.Add(1)
		l.used.Store(true)
		return l
	}
	g.mu.RLock()
	l := take()
	if g.mu.RUnlock(); l != nil {
		return l, nil
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if l := take(); l != nil {
		return l, nil
	}
	s := g.current.Load()
	server := s.servers[from.key.server]
	if server == nil || s.identity(server, from.key.holder) != from.identity || g.life.Err() != nil {
		return nil, errChanged
	}
	g.retire(from.key)
	g.links[from.key] = g.connect(s, server, from.key.holder)
	g.links[from.key].credential = credential
	return take(), nil
}

func (l *link) release() { l.users.Add(-1) }

// retire has a link closed once its calls have ended.
func (g *Gateway) retire(key linkKey) {
	if l := g.links[key]; l != nil {
		g.retired = append(g.retired, l)
		delete(g.links, key)
	}
}

func (l *link) close() { _ = l.Close() } // It never fails.

// lastOffered returns the tool that had the name when the link, which may be nil, was last up.
func (l *link) lastOffered(exposed string) *tool {
	if l == nil || l.offer.Load() == nil {
		return nil
	}
	return l.offer.Load().byName[exposed]
}

// look returns nothing until the link has settled.
func (l *link) look() sight {
	select {
	case <-l.settled:
	default:
		return sight{}
	}
	state := l.Peek()
	if state.Session == nil {
		return sight{down: fmt.Sprint(state.Err)}
	}
	return sight{catalog: state.Catalog}
}
