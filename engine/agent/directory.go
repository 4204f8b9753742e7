package agent

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Directory is every server that some agent could list. It never changes.
type Directory struct {
	*Config
	// Added has each owner's servers, sorted by name.
	Added map[owner.ID][]*beaverv1.GatewayServer
	// Pushed is sorted by name.
	Pushed []*beaverv1.GatewayServer
}

// AddedFor returns the servers that an owner has added, and then those of their org.
func (d *Directory) AddedFor(of owner.ID) []*beaverv1.GatewayServer {
	if !of.IsUser() {
		return d.Added[of]
	}
	return slices.Concat(d.Added[of], d.Added[owner.ID(OrgOf(of))])
}

// Reach returns the servers that an owner's agents can list, nearest first. A
// nearer one hides any other of its name.
func (d *Directory) Reach(of owner.ID) []*beaverv1.GatewayServer {
	org, all := OrgOf(of), slices.Clone(d.AddedFor(of))
	for _, server := range d.GetServers() {
		if of == owner.Deployment || MatchAny(server.GetOrgs(), org) {
			all = append(all, server)
		}
	}
	for _, server := range d.Pushed {
		if (of == owner.Deployment || org == d.OwnOrg()) && d.declared[server.GetName()] == nil && CheckServerName(server.GetName()) == nil {
			all = append(all, server)
		}
	}
	return firstOfEach(all, (*beaverv1.GatewayServer).GetName)
}

// IsNamesake reports whether an added server has the name or prefix of one of its org's or the deployment's.
func (d *Directory) IsNamesake(server *beaverv1.GatewayServer) bool {
	same := func(other *beaverv1.GatewayServer) bool {
		return other != server && (other.GetName() == server.GetName() || other.GetPrefix() == server.GetName())
	}
	return IsAdded(server) && (slices.ContainsFunc(d.Added[owner.ID(OrgOf(server.GetOwner()))], same) ||
		slices.ContainsFunc(d.GetServers(), same) || slices.ContainsFunc(d.Pushed, same))
}

func firstOfEach(servers []*beaverv1.GatewayServer, key func(*beaverv1.GatewayServer) string) []*beaverv1.GatewayServer {
	seen := make(map[string]bool, len(servers))
	return slices.DeleteFunc(servers, func(server *beaverv1.GatewayServer) bool {
		hidden := seen[key(server)]
		seen[key(server)] = true
		return hidden
	})
}

// Listed is a server that an agent lists, with the patterns of the tools that it is granted.
type Listed struct {
	Server   *beaverv1.GatewayServer
	Patterns []string
}

// Listing returns an agent's servers, nearest first. No two have one prefix.
func (d *Directory) Listing(agent *beaverv1.Agent) (listing []Listed) {
	for _, server := range firstOfEach(d.Reach(OwnerOf(agent.GetId())), (*beaverv1.GatewayServer).GetPrefix) {
		var patterns []string
		for _, entry := range agent.GetTools() {
			if pattern, grants := Grants(entry, server); grants {
				patterns = append(patterns, pattern)
			}
		}
		if patterns != nil {
			listing = append(listing, Listed{server, patterns})
		}
	}
	return listing
}

// Grants returns the pattern of the server's tools that an entry of `tools` grants.
func Grants(entry string, server *beaverv1.GatewayServer) (pattern string, grants bool) {
	name, pattern, _ := strings.Cut(entry, "/")
	if entry == "*" {
		return entry, true
	}
	return pattern, name == server.GetName() || name == added && IsAdded(server)
}
