package agents

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// view is one agent in one snapshot. It is the pipeline's Agent.
type view struct {
	gateway  *Gateway
	snapshot *snapshot
	id       string
	owner    owner.ID
	policy   agent.Policy
	sources  []*source
	byPrefix map[string]*source
	served   *atomic.Int64
	endpoint func() *mcp.Endpoint
}

// source is one of the servers that an agent lists.
type source struct {
	agent.Listed
	key      linkKey
	identity string
	// aliases are the names of other servers at its host, or the one that it was pushed under.
	aliases  []string
	namesake bool
	// needsSignIn is set while the agent's owner lacks its account, and refusal while it cannot be used at all.
	needsSignIn bool
	refusal     error
}

// view returns nil if there is no such agent now.
func (g *Gateway) view(id string) *view {
	s := g.current.Load()
	if known, made := s.views.Load(id); made {
		return known.(*view)
	}
	definition := s.Agent(id)
	if definition == nil {
		return nil
	}
	served, _ := g.served.LoadOrStore(id, new(atomic.Int64))
	v := &view{
		gateway: g, snapshot: s, id: id, owner: agent.OwnerOf(id), policy: s.PolicyOf(definition), byPrefix: map[string]*source{},
		served: served.(*atomic.Int64), endpoint: sync.OnceValue(func() *mcp.Endpoint { return g.newEndpoint(definition) }),
	}
	namesAt := sync.OnceValue(v.namesByHost)
	for _, listed := range s.Listing(definition) {
		server, holder := listed.Server, agent.HolderOf(listed.Server, v.owner)
		from := &source{Listed: listed, key: linkKey{agent.KeyOf(server), holder}, identity: s.identity(server, holder), refusal: s.CheckAdded(server)}
		if lacks := holder != "" && s.version(holdingFor(server, holder)) == ""; lacks && server.GetOwnersSecret() {
			from.refusal = fmt.Errorf("%s no longer holds its secret", holder)
		} else {
			from.needsSignIn = lacks && from.refusal == nil
		}
		if agent.IsAdded(server) && v.policy != nil {
			from.aliases, from.namesake = namesAt()[agent.Host(server.GetUrl())], s.IsNamesake(server)
		} else if pushed := server.GetPushed(); pushed != "" && pushed != server.GetName() {
			from.aliases = []string{pushed}
		}
		v.sources, v.byPrefix[server.GetPrefix()] = append(v.sources, from), from
	}
	known, _ := s.views.LoadOrStore(id, v)
	return known.(*view)
}

// namesByHost has every name that a rule could know a host by, hidden or not. It
// goes by host, since one server can answer at any number of paths.
func (v *view) namesByHost() map[string][]string {
	s, names := v.snapshot, map[string][]string{}
	for _, server := range slices.Concat(s.AddedFor(v.owner), s.GetServers(), s.Pushed) {
		upstreams := []*beaverv1.McpUpstream{server.GetUpstream()}
		if server.GetPushed() != "" {
			upstreams = v.gateway.Proxied(server.GetPushed())
		}
		for _, upstream := range upstreams {
			if address, err := s.deployment().Fill(context.Background(), upstream.GetEndpoint().GetUrl(), nil); err == nil {
				names[agent.Host(address)] = append(names[agent.Host(address)], agent.NamesOf(server)...)
			}
		}
	}
	return names
}

func (g *Gateway) newEndpoint(definition *beaverv1.Agent) *mcp.Endpoint {
	options := g.Options.Endpoint
	options.Roster = roster{g, definition.GetId()}
	// With no tools of its own, neither can fail.
	server, _ := g.Runtime.Load(pipeline.Definition{Name: definition.GetId(), Policy: &beaverv1.Policy{Persona: &beaverv1.Persona{
		Name: definition.GetId(), Version: options.Version, Description: definition.GetDescription(),
	}, Instructions: definition.GetInstructions()}})
	endpoint, _ := mcp.NewEndpoint(server, options)
	return endpoint
}

func (v *view) ID() string { return v.id }

// Labelled notes when it said so, so that a clearing that this worker heard of late can be undone.
func (v *view) Labelled() bool {
	labelled := v.gateway.current.Load().standings[v.id].GetOutside()
	if labelled {
		v.served.Store(time.Now().UnixNano())
	}
	return labelled
}

func (v *view) Holding(account string) string {
	return v.gateway.current.Load().version(holding{owner: v.owner, account: account})
}

func (v *view) Credential(ctx context.Context, account, rejected string) (string, error) {
	return v.gateway.credential(ctx, holding{owner: v.owner, account: account}, rejected)
}

func (v *view) AwaitHolding(ctx context.Context, account string) bool {
	for v.Holding(account) == "" {
		select {
		case <-time.After(tick):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
