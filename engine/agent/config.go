package agent

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// DefaultOrg is the deployment's own, unless its config names another.
const DefaultOrg = "default"

// Config is a gateway with its parts found by name. It never changes.
type Config struct {
	*beaverv1.Gateway

	agents    map[string]*beaverv1.Agent
	orgs      map[string]*beaverv1.Org
	policies  map[string]*beaverv1.Rules
	providers map[string]*beaverv1.Provider
	declared  map[string]*beaverv1.GatewayServer // by the name of the pushed server
}

// NewConfig indexes a gateway, which is nil until one has been pushed.
func NewConfig(gateway *beaverv1.Gateway) *Config {
	return &Config{
		Gateway:   gateway,
		agents:    index(gateway.GetAgents(), (*beaverv1.Agent).GetId),
		orgs:      index(gateway.GetOrgs(), (*beaverv1.Org).GetName),
		policies:  index(gateway.GetPolicies(), (*beaverv1.Rules).GetName),
		providers: index(gateway.GetProviders(), (*beaverv1.Provider).GetName),
		declared:  index(gateway.GetServers(), (*beaverv1.GatewayServer).GetPushed),
	}
}

func index[T any](all []T, name func(T) string) map[string]T {
	byName := make(map[string]T, len(all))
	for _, one := range all {
		byName[name(one)] = one
	}
	return byName
}

// OwnOrg returns the deployment's org.
func (c *Config) OwnOrg() string { return cmp.Or(c.GetOrg(), DefaultOrg) }

// Declares reports whether the owner's org exists. Any does until a gateway is pushed.
func (c *Config) Declares(of owner.ID) bool {
	return c.Gateway == nil || of == owner.Deployment || c.orgs[OrgOf(of)] != nil
}

// Agent returns nil if there is no such agent.
func (c *Config) Agent(id string) *beaverv1.Agent { return c.agents[id] }

// Provider returns nil if there is no such provider.
func (c *Config) Provider(name string) *beaverv1.Provider { return c.providers[name] }

// CheckAdded says whether this config lets an added server be used. It may have
// changed since the server was added.
func (c *Config) CheckAdded(server *beaverv1.GatewayServer) error {
	account := server.GetAccount()
	switch {
	case !IsAdded(server):
	case !c.GetAllowPrivateUrls() && !strings.HasPrefix(strings.ToLower(server.GetUrl()), "https://"):
		return errors.New("its URL is not https")
	case account == "" || server.GetOwnersSecret() || account == OwnAccount(server):
	case !SameOrigin(server.GetUrl(), c.Provider(account).GetResource()):
		return errors.New("its URL is not at the `resource` of the provider " + account + ", whose tokens go nowhere else")
	}
	return nil
}
