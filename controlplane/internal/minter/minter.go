// Package minter obtains OAuth access tokens for a whole fleet.
package minter

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// retirement is how long a client outlives its revision, for calls that began on it.
const retirement = time.Minute

// Minter is safe for concurrent use.
type Minter struct {
	providers secret.Providers
	transport http.RoundTripper

	mu      sync.Mutex
	clients map[string][]*client // by server
}

type client struct {
	*oauth.Client
	spec *beaverv1.OAuthClient
	// retires is zero while a revision in use has the client.
	retires time.Time
}

func (c *client) retired() bool { return !c.retires.IsZero() && time.Now().After(c.retires) }

// New returns a Minter that reads client secrets from the providers.
func New(providers secret.Providers, transport http.RoundTripper) *Minter {
	return &Minter{providers: providers, transport: transport, clients: map[string][]*client{}}
}

// Set says which clients a server's revisions have. Those that it had before keep their tokens.
func (m *Minter) Set(server string, specs []*beaverv1.OAuthClient) {
	m.mu.Lock()
	defer m.mu.Unlock()
	clients := slices.DeleteFunc(m.clients[server], (*client).retired)
	for _, c := range clients {
		if c.retires.IsZero() {
			c.retires = time.Now().Add(retirement)
		}
	}
	for _, spec := range specs {
		if c := find(clients, spec); c != nil {
			c.retires = time.Time{}
		} else {
			clients = append(clients, &client{Client: oauth.NewClient(spec, m.providers, m.transport), spec: spec})
		}
	}
	if m.clients[server] = clients; len(clients) == 0 {
		delete(m.clients, server)
	}
}

// Token returns a token other than the one that it replaces. The client must be
// one that an admin pushed, or a worker could have a secret sent anywhere.
func (m *Minter) Token(ctx context.Context, server string, spec *beaverv1.OAuthClient, replaces string) (oauth.Token, error) {
	m.mu.Lock()
	c := find(m.clients[server], spec)
	m.mu.Unlock()
	if c == nil {
		return oauth.Token{}, errors.New("no revision in use has this client")
	}
	return c.Token(ctx, replaces)
}

func find(clients []*client, spec *beaverv1.OAuthClient) *client {
	for _, c := range clients {
		if !c.retired() && proto.Equal(c.spec, spec) {
			return c
		}
	}
	return nil
}
