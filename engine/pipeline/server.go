package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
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
}

// Server is a policy with all of its preparation done. It never changes.
type Server struct {
	Definition
	// Proxies has an entry for each upstream that is an MCP server.
	Proxies []*proxy.Allowlist

	runtime        *Runtime
	tools, methods map[string]*Tool
	providers      secret.Providers
	holders        atomic.Int64
	leases         []poolKey
}

// loader holds what a server's tools are made from.
type loader struct {
	*Server
	hash      string
	upstreams map[string]backendMaker
	buckets   map[string]control.Bucket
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
	s.holders.Store(1)
	if r.Fleet != nil {
		s.providers.Vault = func(name string) (string, error) { return r.Fleet.Secret(d.Name, name) }
	}

	l := loader{Server: s, hash: ir.Hash(encoded)}
	l.loadOAuthClients()
	l.loadUpstreams()
	l.loadRateLimits()
	for _, definition := range policy.GetTools() {
		if s.tools[definition.GetName()], err = l.loadTool(definition); err != nil {
			s.Release()
			return nil, fmt.Errorf("tool %s: %w", definition.GetName(), err)
		}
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

func (l *loader) loadTool(definition *beaverv1.Tool) (t *Tool, err error) {
	controls := definition.GetControls()
	t = &Tool{server: l.Server, name: definition.GetName(), controls: controls}
	if t.input, err = schema.Compile(definition.GetInput()); err != nil {
		return nil, err
	}
	if t.fixed = l.fixedResult(definition); t.fixed != nil {
		return t, nil
	}
	if t.backend, err = l.backend(definition); err != nil {
		return nil, err
	}
	t.proxied, _ = t.backend.(*proxy.Tool)
	if t.shaper, err = shape.Compile(definition); err != nil {
		return nil, err
	}
	if name := controls.GetRateLimit(); name != "" {
		if t.bucket = l.buckets[name]; t.bucket == nil {
			return nil, fmt.Errorf("there is no rate limit %q", name)
		}
	}
	if cache := controls.GetCache(); cache != nil {
		t.cache = control.NewCache(cache.GetTtl().AsDuration())
	}
	if confirmation := controls.GetConfirmation(); confirmation != nil {
		t.confirmation = &control.Confirmation{
			Notary: l.runtime.notary, Message: confirmation.GetMessage(),
			Server: l.Name, Policy: l.hash, Tool: t.name,
		}
	}
	return t, nil
}
