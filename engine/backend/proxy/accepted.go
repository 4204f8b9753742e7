package proxy

import (
	"sync"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Accepted remembers the definitions of a server's tools, for those that have no
// hash. It outlives policies and connections, so that no reload accepts a change.
type Accepted struct {
	mu     sync.Mutex
	byName map[string]*beaverv1.Fingerprint
}

// of returns the fingerprint that a tool must have: its policy's, or else the first that was seen.
func (a *Accepted) of(tool *beaverv1.Tool, offered *mcpclient.Tool) *beaverv1.Fingerprint {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byName == nil {
		a.byName = map[string]*beaverv1.Fingerprint{}
	}
	if stated := tool.GetMcp().GetAccepted(); stated != nil {
		a.byName[tool.GetName()] = stated
	} else if a.byName[tool.GetName()] == nil {
		a.byName[tool.GetName()] = offered.Fingerprint
	}
	return a.byName[tool.GetName()]
}
