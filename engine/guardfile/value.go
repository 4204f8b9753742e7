package guardfile

import (
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	storedProviders = []string{"env", "file", "literal", "vault"}
	allProviders    = []string{"env", "file", "literal", "vault", "oauth2", "account"}
)

func literal(text string) *beaverv1.Value { return ir.Value("literal", text) }

// valueIn reads a block that holds a `value`, and whatever the other steps read.
func (c *compiler) valueIn(n *node, others ...step) (value *beaverv1.Value) {
	n.read(append(others, needed(once("value", func(n *node) { value = c.value(n) })))...)
	return value
}

// value reads one source, or a chain. A chain is often shared with tools that have
// other providers, so it may name those, as long as one of ours is left.
func (c *compiler) value(n *node) *beaverv1.Value {
	if !n.HasBlock {
		return c.sourceAfter(n, 0, `PROVIDER "ADDRESS"`, allProviders)
	}
	n.readBlock = true
	usable := n.has(allProviders...)
	if len(n.children) == 0 {
		n.errorf("this `value` has no source; add one such as `env \"NAME\"`")
	}
	chain := new(beaverv1.Value)
	for _, entry := range n.children {
		switch address := entry.word(`"ADDRESS"`); {
		case slices.Contains(allProviders, entry.Name):
			chain.Sources = append(chain.Sources, c.source(entry, entry.Name, address).GetSources()...)
		case usable:
			entry.warnf("there is no provider `%.100s`, so this source is skipped", entry.Name)
		default:
			entry.unknown(entry.Pos, "provider", entry.Name, allProviders)
		}
		entry.finish()
	}
	return chain
}

// sourceAfter reads a provider and an address, which follow skip other arguments.
func (c *compiler) sourceAfter(n *node, skip int, usage string, providers []string) *beaverv1.Value {
	words := n.words(skip+2, skip+2, usage)
	if words == nil {
		return nil
	}
	if !slices.Contains(providers, words[skip]) {
		// The word is not repeated, since it may be a secret in the wrong place.
		n.errorAt(n.Args[skip].Pos, "this is not a provider that `%s` can use; %s", n.Name, diagnostic.Suggest(words[skip], providers))
		return nil
	}
	return c.source(n, words[skip], words[skip+1])
}

func (c *compiler) source(n *node, provider, address string) *beaverv1.Value {
	if provider == "oauth2" && address != "" && !slices.Contains(c.clients, address) {
		n.errorf("there is no `oauth2-client \"%s\"`; declare one at the top level, or check its name", address)
	}
	if provider == "account" && !c.inAuth {
		n.errorf("an `account` differs from caller to caller, so only the `auth` of a `wrap` can use one; use `vault` here")
	}
	return ir.Value(provider, address)
}

func (c *compiler) oauthClient(n *node) {
	client := &beaverv1.OAuthClient{Name: n.name()}
	n.read(
		needed(once("token-url", func(n *node) {
			if client.TokenUrl = n.word(`"URL"`); !n.failed {
				checkTokenURL(n, n.Args[0])
			}
		})),
		needed(once("client-id", func(n *node) { client.ClientId = n.word(`"ID"`) })),
		needed(once("client-secret", func(n *node) { client.ClientSecret = c.sourceAfter(n, 0, `PROVIDER "ADDRESS"`, storedProviders) })),
		many("scope", func(n *node) { client.Scopes = append(client.Scopes, n.words(1, unbounded, `"SCOPE"...`)...) }),
		once("auth-style", func(n *node) { client.CredentialsInBody = n.choice("basic", "post") == "post" }),
	)
	if c.claim(n, "oauth2-client `%s`", client.GetName()) {
		c.clients = append(c.clients, client.GetName())
		c.policy.OauthClients = append(c.policy.OauthClients, client)
	}
}

func checkTokenURL(n *node, value kdl.Value) {
	if token.CheckIssuerURL(value.Text) != nil {
		n.errorAt(value.Pos, "this is not a token URL, or the client's secret would travel unencrypted; use https, or http to a loopback address")
	}
}
