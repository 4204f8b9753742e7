package gateway

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Process holds the settings that configure the control plane's process, and so
// cannot be pushed. Each is empty unless it was given.
type Process struct {
	HTTP, BaseURL, VaultKeys string
	// Keys names those that were given.
	Keys []string
	// Unset names the variables that they need, and that have no value.
	Unset []string
}

func (c *compiler) config(root value) {
	g, process := c.result.Gateway, &c.result.Process
	var orgs value
	root.read(fields{
		"org":  func(v value) { g.Org = v.orgName(v.text()) },
		"orgs": func(v value) { orgs = v },
		"mcp":  c.servers,
		"oauth": func(v value) {
			v.read(fields{"providers": func(v value) {
				for _, member := range v.members() {
					g.Providers = append(g.Providers, member.provider())
				}
			}})
		},
		"allow_private_urls": func(v value) { g.AllowPrivateUrls = v.boolean() },
		"defaults": func(v value) {
			v.read(fields{
				"tools":  func(v value) { c.defaults.Tools = v.grants() },
				"policy": func(v value) { v.govern(&c.defaults) },
			})
		},
		"base_url": func(v value) { process.BaseURL = v.setting() },
		"http": func(v value) {
			ip, port := "127.0.0.1", "4747"
			v.read(fields{"ip": func(v value) { ip = v.setting() }, "port": func(v value) { port = v.setting() }})
			process.HTTP = net.JoinHostPort(ip, port)
		},
		"vault": func(v value) {
			v.read(fields{"keys": func(v value) {
				for _, key := range v.items() {
					process.VaultKeys += key.setting() + "\n"
				}
			}})
		},
	})
	process.Keys = slices.DeleteFunc([]string{"http", "base_url", "vault"}, func(key string) bool { return !root.has(key) })
	c.orgs(orgs)
	c.withhold()
}

// setting is text for the process alone, so its variables are not sent with a push.
func (v value) setting() string {
	var text strings.Builder
	v.pieces(func(piece string) { text.WriteString(piece) }, func(name string) {
		if v.variable(name) == "" {
			v.result.Process.Unset = append(v.result.Process.Unset, name)
		}
		text.WriteString(v.variable(name))
	})
	return text.String()
}

func (c *compiler) servers(v value) {
	prefixes, pushed := map[string]string{}, map[string]string{}
	for _, member := range v.members() {
		server := c.server(member)
		if other, taken := prefixes[server.GetPrefix()]; taken {
			member.KeyErrorf("`%s` has the prefix `%s` too; give one of them another `prefix`", other, server.GetPrefix())
		}
		if other, taken := pushed[server.GetPushed()]; taken && server.GetPushed() != "" {
			member.KeyErrorf("`%s` is the same pushed server; keep one", other)
		}
		prefixes[server.GetPrefix()], pushed[server.GetPushed()] = server.GetName(), server.GetName()
		c.result.Gateway.Servers = append(c.result.Gateway.Servers, server)
	}
}

func (v value) orgName(name string) string {
	if id, err := owner.Parse(name); err != nil || id.IsUser() || id == owner.Deployment {
		v.KeyErrorf("this cannot name an org; use up to 64 letters, digits, '_', '.' and '-', and not `deployment`")
	}
	return name
}

func (c *compiler) orgs(v value) {
	g := c.result.Gateway
	g.Org = cmp.Or(g.GetOrg(), agent.DefaultOrg)
	c.declared = map[string]bool{}
	servers := map[string]*beaverv1.GatewayServer{}
	for _, server := range g.GetServers() {
		servers[server.GetName()] = server
	}
	for _, member := range v.members() {
		org := &beaverv1.Org{Name: member.Name}
		if org.GetName() != "*" {
			c.declared[member.orgName(org.GetName())] = true
		}
		member.read(fields{
			"policy": func(v value) { org.Policy = v.policyName() },
			"mcp": func(v value) {
				for _, item := range v.items() {
					if server := servers[item.text()]; server != nil {
						server.Orgs = append(server.Orgs, org.GetName())
					} else {
						item.Errorf("`mcp` has no such server, and a pushed one is declared there with `pushed: NAME`; %s", diagnostic.SuggestKey(&c.faults, item.text(), servers))
					}
				}
			},
		})
		g.Orgs = append(g.Orgs, org)
	}
	if !c.declared[g.GetOrg()] {
		g.Orgs, c.declared[g.GetOrg()] = append(g.Orgs, &beaverv1.Org{Name: g.GetOrg()}), true
	}
	for _, server := range g.GetServers() {
		if server.GetOrgs() == nil {
			server.Orgs = []string{g.GetOrg()}
		}
	}
}

func (v value) policyName() string {
	name := v.text()
	if !v.policies[name] {
		v.Errorf("policies/ has no such file; %s", diagnostic.SuggestKey(&v.faults, name, v.policies))
	}
	return name
}
