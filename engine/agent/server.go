package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// NewServer returns a server with the default settings, and no source.
func NewServer(of owner.ID, name string) *beaverv1.GatewayServer {
	return &beaverv1.GatewayServer{Owner: string(of), Name: name, Prefix: name, Timeout: durationpb.New(time.Minute), MaxResultBytes: 128 << 10}
}

// NewPushed returns a pushed server as agents see it when no config mentions it.
func NewPushed(name string) *beaverv1.GatewayServer {
	server := NewServer(owner.Deployment, name)
	server.Source = &beaverv1.GatewayServer_Pushed{Pushed: name}
	return server
}

// IsAdded reports whether an owner added the server, and not the operator.
func IsAdded(server *beaverv1.GatewayServer) bool {
	return owner.ID(server.GetOwner()) != owner.Deployment
}

// KeyOf tells a server from every other. An id is longer than any name.
func KeyOf(server *beaverv1.GatewayServer) string { return cmp.Or(server.GetId(), server.GetName()) }

// Keeps reports whether a tool passes the server's `only` and `except`.
func Keeps(server *beaverv1.GatewayServer, tool string) bool {
	if tool == "mcp_beaver_info" && server.GetPushed() != "" { // It would name the tools that an agent is not granted.
		return false
	}
	return (server.GetOnly() == nil || MatchAny(server.GetOnly().GetPatterns(), tool)) && !MatchAny(server.GetExcept(), tool)
}

// CheckOwnNames refuses a pattern that is spelled as policies or clients spell a
// tool. It would match nothing, and so would gate or drop nothing.
func CheckOwnNames(server *beaverv1.GatewayServer, patterns []string) error {
	for _, pattern := range patterns {
		for _, lead := range []string{server.GetName() + "/", server.GetPrefix() + "/", "*/", server.GetName() + Separator, server.GetPrefix() + Separator} {
			if own, qualified := strings.CutPrefix(pattern, lead); qualified {
				return fmt.Errorf("`%.100s` would match no tool, since this list has the server's own names; write `%.100s`", pattern, own)
			}
		}
	}
	return nil
}

// Gates reports whether a tool needs a named allow, or else an approval.
func Gates(server *beaverv1.GatewayServer, tool string, readOnly bool) bool {
	if server.GetGated() == nil {
		return !readOnly
	}
	return MatchAny(server.GetGated().GetPatterns(), tool)
}

// ByName orders servers.
func ByName(a, b *beaverv1.GatewayServer) int { return cmp.Compare(a.GetName(), b.GetName()) }
