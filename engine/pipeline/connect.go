package pipeline

import (
	"slices"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Connection describes one of a gateway's connections to an MCP server.
type Connection struct {
	Name      string
	Spec      *beaverv1.McpUpstream
	Providers secret.Providers
	// Withheld are variables that a command does not inherit.
	Withheld []string
	// PublicOnly refuses any other address, as it is dialled.
	PublicOnly bool
}

// Borrowed is a connection that a server uses in place of its policy's upstream.
type Borrowed struct {
	*proxy.Upstream
	// Identity names where it goes, and with which credentials.
	Identity string
	Timeout  time.Duration
}

// Connect returns an upstream for a Definition, which the caller must close. It
// opens nothing yet.
func (r *Runtime) Connect(c Connection) *proxy.Upstream {
	o := mcpclient.Options{
		Transport: r.traced(r.transport), Providers: c.Providers, Version: r.Version, MaxReplyBytes: r.MaxReplyBytes, Log: r.Log.With("server", c.Name),
	}
	if c.PublicOnly {
		o.Transport = r.traced(r.publicOnly)
	}
	if r.Commands != nil {
		o.Commands = &mcpclient.Commands{Withheld: func(name string) bool {
			_, policyReads := r.policyVariables.Load(name)
			return policyReads || slices.Contains(c.Withheld, name) || r.Commands.Withheld != nil && r.Commands.Withheld(name)
		}}
	}
	return proxy.NewUpstream(c.Spec, o)
}
