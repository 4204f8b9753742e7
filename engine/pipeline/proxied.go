package pipeline

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var anyArguments, _ = schema.Compile(&beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT, Undeclared: beaverv1.Undeclared_UNDECLARED_KEEP})

func (l *loader) loadProxy(spec *beaverv1.McpUpstream) backendMaker {
	allowlist := proxy.NewAllowlist(l.connection(spec), l.accepted(), spec)
	l.Proxies = append(l.Proxies, allowlist)

	for method, backend := range allowlist.Methods() {
		l.methods[method] = &Tool{server: l.Server, name: method, input: anyArguments, backend: backend}
	}
	return func(tool *beaverv1.Tool, _ int64) (call.Backend, error) { return allowlist.Allow(tool), nil }
}

func (l *loader) connection(spec *beaverv1.McpUpstream) *proxy.Upstream {
	if l.Borrowed != nil {
		return l.Borrowed.Upstream
	}
	connection := &beaverv1.McpUpstream{Transport: spec.GetTransport()}
	// The connection keeps the providers that it was made with, so they are part of what names it.
	identity := &beaverv1.Policy{Upstreams: []*beaverv1.Upstream{{Kind: &beaverv1.Upstream_Mcp{Mcp: connection}}}, OauthClients: l.Policy.GetOauthClients()}
	return share(l.Server, identity, func() *proxy.Upstream {
		return l.runtime.Connect(Connection{Name: l.Name, Spec: connection, Providers: l.providers})
	})
}

// accepted is named by the server alone, so it outlasts a change of address or credentials.
func (l *loader) accepted() *proxy.Accepted {
	if l.Borrowed != nil { // Its policy has every hash.
		return new(proxy.Accepted)
	}
	return share(l.Server, new(beaverv1.Fingerprint), func() *proxy.Accepted { return new(proxy.Accepted) })
}

// Relays reports whether the policy passes an MCP method, other than tools/call, on to an upstream.
func (s *Server) Relays(method string) bool { return s.methods[method] != nil }

// Relay is Call for such a method. The request's Tool names it, and its Arguments are its params.
func (s *Server) Relay(ctx context.Context, request *Request) *call.Result {
	return s.invoke(ctx, s.methods[request.Tool], request)
}
