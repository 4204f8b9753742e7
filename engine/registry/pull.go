package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Pulled is a new guardfile.
type Pulled struct {
	Text             []byte
	Offered, Allowed int
}

// Pull writes the guardfile for a server. If the flags have its URL, name is only a label.
func (c *Client) Pull(ctx context.Context, name string, scope Scope, flags compile.Upstream) (*Pulled, error) {
	a, err := accessOf(flags)
	if err != nil {
		return nil, err
	}
	server, transport := Server{URL: flags.URL}, c.named
	if flags.URL == "" {
		if server, err = c.lookUp(ctx, name); err != nil {
			return nil, err
		}
		transport = c.listed
	}
	switch address, err := mcpclient.ParseURL(server.URL); {
	case err != nil:
		return nil, fmt.Errorf("its URL cannot be used: %w", err)
	case transport != c.named && a.auth != "" && address.Scheme != "https":
		return nil, errors.New("the registry gives it an http URL, so the credential would travel unencrypted; if that is meant, name the URL with --upstream")
	}
	// The server is reached as the file will reach it.
	server.Name = name
	_, policy, err := server.guardfile(scope, a)
	if err != nil {
		return nil, err
	}
	offered, err := c.probe(ctx, policy, transport)
	if errors.Is(err, netguard.ErrPrivate) {
		return nil, errors.New("the registry gives it a private address; if you trust that, pass --allow-private-urls")
	} else if err != nil {
		return nil, err
	}
	server.Tools = summarize(offered)
	allowed, _ := scope.choose(server.Tools)
	text, _, err := server.guardfile(scope, a)
	return &Pulled{text, len(offered), len(allowed)}, err
}

// probe lists the tools of the server that a policy fronts.
func (c *Client) probe(ctx context.Context, policy *beaverv1.Policy, transport http.RoundTripper) ([]*mcpclient.Tool, error) {
	clients := map[string]*oauth.Client{}
	for _, client := range policy.GetOauthClients() {
		clients[client.GetName()] = oauth.NewClient(client, secret.Providers{}, c.named)
	}
	providers := secret.Providers{OAuth: func(ctx context.Context, client, rejected string) (string, error) {
		token, err := clients[client].Token(ctx, rejected)
		return token.Text, err
	}}
	session, err := mcpclient.Dial(ctx, policy.GetUpstreams()[0].GetMcp(), mcpclient.Options{Transport: transport, Providers: providers, Version: c.version})
	if err != nil {
		return nil, unanswered{err}
	}
	defer session.Close()
	tools, err := session.Tools(ctx)
	if err == nil && len(tools) == 0 { // Some servers add their tools just after the handshake.
		tools, err = session.Tools(ctx)
	}
	if err != nil {
		return nil, unanswered{err}
	}
	return tools, nil
}

// unanswered is why a server gave no list. It may quote the server.
type unanswered struct{ cause error }

func (e unanswered) Error() string { return OneLine(e.cause.Error()) }
func (e unanswered) Unwrap() error { return e.cause }
