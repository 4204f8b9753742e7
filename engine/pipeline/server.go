package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	"github.com/mcp-beaver/mcp-beaver/engine/transport"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Definition is one revision of a server.
type Definition struct {
	Name string
	// Spec is the name of the policy's file, if it has one.
	Spec string
	// Revision is zero outside a fleet.
	Revision uint32
	Policy   *beaverv1.Policy
	// Borrowed is set for one listing of a gateway's server.
	Borrowed *Borrowed
}

// Server is a policy with all of its preparation done. It never changes.
type Server struct {
	Definition
	// Proxies has an entry for each upstream that is an MCP server.
	Proxies []*proxy.Allowlist

	runtime        *Runtime
	tools, methods map[string]*Tool
	readers        map[string]*Tool
	capacity       *capacity
	providers      secret.Providers
	accounts       []account
	// identity is what a confirmation or an approval is good for.
	identity string
	holders  atomic.Int64
	leases   []poolKey
}

// loader holds what a server's tools are made from.
type loader struct {
	*Server
	upstreams map[string]backendMaker
	buckets   map[string]control.Bucket
	breakers  map[string]*control.Breaker
	transport *transport.Transport
}

// Load prepares a policy, or says why this build cannot enforce it. It reads no
// secret and opens no connection. The caller holds the server, and must Release it.
func (r *Runtime) Load(d Definition) (*Server, error) {
	policy := d.Policy
	encoded, err := ir.Encode(policy)
	if err != nil {
		return nil, err
	}
	s := &Server{Definition: d, runtime: r, tools: make(map[string]*Tool, len(policy.GetTools())), methods: map[string]*Tool{}}
	s.readers, s.providers.Env = map[string]*Tool{}, r.Env
	s.holders.Store(1)
	if r.Fleet != nil {
		s.providers.Vault = func(name string) (string, error) { return r.Fleet.Secret(d.Name, name) }
	}

	if s.identity = ir.Hash(encoded); d.Borrowed != nil {
		s.identity = d.Borrowed.Identity
	}
	l := loader{Server: s, transport: r.transport}
	l.noteSources()
	l.loadCapacity()
	l.loadOAuthClients()
	l.loadUpstreams()
	l.loadRateLimits()
	l.loadBreakers()
	if err := cmp.Or(l.loadTools(s.tools, policy.GetTools()), l.loadTools(s.readers, policy.GetReaders())); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// Tool returns the named tool, or nil.
func (s *Server) Tool(name string) *Tool { return s.tools[name] }

// Hold keeps the server's connections open until Release. It fails if the last
// holder has already let go.
func (s *Server) Hold() bool {
	for {
		holders := s.holders.Load()
		if holders == 0 || s.holders.CompareAndSwap(holders, holders+1) {
			return holders > 0
		}
	}
}

// Release undoes Load or Hold.
func (s *Server) Release() {
	if s.holders.Add(-1) == 0 {
		s.capacity.close()
		s.runtime.shared.release(s.leases)
	}
}

func (l *loader) loadOAuthClients() {
	sources := map[string]oauth.Source{}
	for _, client := range l.Policy.GetOauthClients() {
		sources[client.GetName()] = share(l.Server, client, func() oauth.Source {
			if fleet := l.runtime.Fleet; fleet != nil {
				return fleet.Tokens(l.Name, client)
			}
			return oauth.NewClient(client, l.providers, l.runtime.transport)
		})
	}
	l.providers.OAuth = func(ctx context.Context, client, rejected string) (string, error) {
		if sources[client] == nil {
			return "", errors.New("the policy has no such client")
		}
		token, err := sources[client].Token(ctx, rejected)
		return token.Text, err
	}
}

func (l *loader) loadRateLimits() {
	l.buckets = map[string]control.Bucket{}
	for _, limit := range l.Policy.GetRateLimits() {
		l.buckets[limit.GetName()] = share(l.Server, limit, func() control.Bucket {
			if limit.GetRedisUrl() != nil {
				return control.NewSharedBucket(limit, l.Name, l.providers)
			}
			return control.NewLocalBucket(limit)
		})
	}
}

func (l *loader) loadBreakers() {
	l.breakers = map[string]*control.Breaker{}
	// A revision that points elsewhere must not inherit the old upstream's failures.
	encoded, _ := ir.Encode(&beaverv1.Policy{Upstreams: l.Policy.GetUpstreams()}) // Load has encoded the whole policy.
	upstreams := []*beaverv1.Upstream{{Name: ir.Hash(encoded)}}
	for _, rule := range l.Policy.GetCircuitBreakers() {
		identity := &beaverv1.Policy{CircuitBreakers: []*beaverv1.CircuitBreaker{rule}, Upstreams: upstreams}
		l.breakers[rule.GetName()] = share(l.Server, identity, func() *control.Breaker { return control.NewBreaker(rule) })
	}
}
