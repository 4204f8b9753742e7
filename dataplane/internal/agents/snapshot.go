package agents

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// snapshot is the gateway as of one update. Only its views change, as they are made.
type snapshot struct {
	agent.Directory
	values    *beaverv1.GatewayValues
	servers   map[string]*beaverv1.GatewayServer // by agent.KeyOf
	holdings  map[holding]*beaverv1.Secret
	standings map[string]*beaverv1.Standing
	// reaches names where each configured server's connection goes, and with what.
	reaches map[string]string

	views sync.Map // of *view, by agent
}

// holding is one owner's secret, as it is used for one kind of server.
type holding struct {
	owner      owner.ID
	account    string
	headerOnly bool
}

func newSnapshot(items []*beaverv1.SyncItem, pushed iter.Seq[string], previous *snapshot) *snapshot {
	s := &snapshot{servers: map[string]*beaverv1.GatewayServer{}, holdings: map[holding]*beaverv1.Secret{}, standings: map[string]*beaverv1.Standing{}}
	s.Added = map[owner.ID][]*beaverv1.GatewayServer{}
	var gateway *beaverv1.Gateway
	for _, item := range items {
		switch body := item.GetBody().(type) {
		case *beaverv1.SyncItem_Gateway:
			gateway = body.Gateway
		case *beaverv1.SyncItem_GatewayValues:
			s.values = body.GatewayValues
		case *beaverv1.SyncItem_Added:
			of := owner.ID(body.Added.GetOwner())
			s.Added[of], s.servers[agent.KeyOf(body.Added)] = append(s.Added[of], body.Added), body.Added
		case *beaverv1.SyncItem_Holding:
			s.holdings[holding{owner: owner.ID(body.Holding.GetOwner()), account: body.Holding.GetName()}] = body.Holding
		case *beaverv1.SyncItem_Standing:
			s.standings[body.Standing.GetSubject()] = body.Standing
		}
	}
	for _, servers := range s.Added {
		slices.SortFunc(servers, agent.ByName)
	}
	s.Config, s.reaches = previous.Config, previous.reaches
	if s.Config == nil || s.Gateway != gateway || s.values != previous.values {
		s.Config, s.reaches = agent.NewConfig(gateway), map[string]string{}
		for _, server := range gateway.GetServers() {
			s.reaches[server.GetName()] = s.reach(server)
		}
	}
	for _, server := range gateway.GetServers() {
		s.servers[server.GetName()] = server
	}
	if gateway != nil {
		for _, name := range slices.Sorted(pushed) {
			s.Pushed = append(s.Pushed, agent.NewPushed(name))
		}
	}
	return s
}

func (s *snapshot) reach(server *beaverv1.GatewayServer) string {
	encoded, _ := ir.Encode(server.GetUpstream()) // It came encoded.
	encoded = fmt.Appendf(encoded, "%q", server.GetWithheld())
	ir.EachSource(server, func(source *beaverv1.Source) {
		encoded = fmt.Appendf(encoded, "%q", s.values.GetValues()[source.GetVault()])
	})
	return ir.Hash(encoded)
}

// identity is the same for as long as a connection can be kept, and an approval holds.
func (s *snapshot) identity(server *beaverv1.GatewayServer, holder owner.ID) string {
	return fmt.Sprintf("%s %s %t %v %s", agent.KeyOf(server), s.reaches[agent.KeyOf(server)], agent.IsAdded(server) && s.GetAllowPrivateUrls(),
		s.CheckAdded(server), s.version(holdingFor(server, holder)))
}

func holdingFor(server *beaverv1.GatewayServer, holder owner.ID) holding {
	return holding{holder, server.GetAccount(), server.GetOwnersSecret()}
}

// version names the secret, with its owner. It is empty if they have none that will do.
func (s *snapshot) version(h holding) string {
	held := s.holdings[holding{owner: h.owner, account: h.account}]
	if !slices.Contains(agent.AccountPurposes(h.headerOnly), held.GetPurpose()) {
		return ""
	}
	return fmt.Sprintf("%s %s %d", h.owner, h.account, held.GetUpdated().AsTime().UnixNano())
}

// deployment reads the references of configured servers.
func (s *snapshot) deployment() secret.Providers {
	values := s.values.GetValues()
	return secret.Providers{Vault: func(name string) (string, error) { return values[name], nil }}
}

// isShared reports whether every agent uses one connection to the server, which is always open.
func isShared(server *beaverv1.GatewayServer) bool {
	return server.GetUpstream() != nil && server.GetAccount() == "" && !agent.IsAdded(server)
}
