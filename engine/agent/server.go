package agent

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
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

// AccountTemplate returns a header or a variable that carries an account's credential.
func AccountTemplate(name, scheme, account string) *beaverv1.NamedTemplate {
	value := &beaverv1.Template{Parts: []*beaverv1.TemplatePart{{Kind: &beaverv1.TemplatePart_Value{Value: ir.Value("account", account)}}}}
	if scheme != "" {
		value.Parts = slices.Insert(value.Parts, 0, &beaverv1.TemplatePart{Kind: &beaverv1.TemplatePart_Text{Text: scheme + " "}})
	}
	return &beaverv1.NamedTemplate{Name: name, Value: value}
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

// HolderOf returns whose account a call to the server uses, or "" if nobody's.
func HolderOf(server *beaverv1.GatewayServer, caller owner.ID) owner.ID {
	switch {
	case server.GetAccount() == "":
		return ""
	case server.GetOwnersSecret():
		return owner.ID(server.GetOwner())
	}
	return caller
}

// Grant is the purpose of a secret that a sign-in made.
const Grant = "grant"

// AccountPurposes returns the purposes of the secrets that can be an account. An
// owner who chooses the URL may send only what was stored for a header.
func AccountPurposes(headerOnly bool) []string {
	if headerOnly {
		return []string{"secret", "header"}
	}
	return []string{"secret", "header", "api_key", Grant}
}

// Host returns a URL's host and port in one spelling, or "" if it has none.
func Host(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimSuffix(host, ".")
	if port, _ := strconv.Atoi(parsed.Port()); port != 0 && port != 80 && port != 443 {
		return host + ":" + strconv.Itoa(port)
	}
	return host
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Host != "" && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}

// ByName orders servers.
func ByName(a, b *beaverv1.GatewayServer) int { return cmp.Compare(a.GetName(), b.GetName()) }
