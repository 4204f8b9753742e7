// Package agent says what an agent can reach, under which names, and what its
// policies make of a call. Both planes use it, so they cannot disagree.
package agent

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Outside labels an agent that has read from a server which is not trusted.
const Outside = "outside"

// Separator joins a server's prefix to its tool's name. No prefix holds one.
const Separator = "__"

// added is what an agent's `tools` calls all the servers that owners have added.
const added = "servers"

var (
	serverName  = regexp.MustCompile(`^[A-Za-z0-9_-]{0,31}[A-Za-z0-9-]$`)
	unfitInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// CheckServerName says whether a text can be a server's name or prefix.
func CheckServerName(name string) error {
	if !serverName.MatchString(name) || strings.Contains(name, Separator) || name == added {
		return fmt.Errorf("%.80q cannot name a server; use up to 32 letters, digits, '-' and '_', with no `__`, no final '_', and not `%s`", name, added)
	}
	return nil
}

// Exposed returns the name under which a client sees a server's tool.
func Exposed(prefix, tool string) string {
	name := prefix + Separator + tool
	fit := unfitInName.ReplaceAllString(name, "_")
	if fit == name && len(name) <= 64 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.55s_%x", fit, sum[:4])
}

// NamesOf returns what rules may call a server: its name, and its prefix.
func NamesOf(server *beaverv1.GatewayServer) []string {
	return slices.Compact([]string{server.GetName(), server.GetPrefix()})
}

// Qualify returns "SERVER/TOOL" for each of the servers.
func Qualify(servers []string, tool string) (names []string) {
	for _, server := range servers {
		names = append(names, server+"/"+tool)
	}
	return names
}

// OwnerOf returns who owns the agent with that id.
func OwnerOf(id string) owner.ID { return owner.ID(id[:max(strings.LastIndexByte(id, '/'), 0)]) }

// OrgOf returns the org of an owner or of an agent.
func OrgOf[Name ~string](name Name) string {
	org, _, _ := strings.Cut(string(name), "/")
	return org
}

// Match reports whether text fits a pattern in which * stands for anything.
func Match(pattern, text string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	text, fits := strings.CutPrefix(text, part)
	if !fits || !wild {
		return fits && text == ""
	}
	for fits {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, fits = strings.Cut(text, part)
	}
	return false
}

// MatchAny reports whether text fits one of the patterns.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
