package mcp

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const preamble = "An operator has approved exactly these tools, and anything else is refused. " +
	"Read before you write. A tool's annotations are hints, not guarantees."

// Endpoint is one revision of a server as MCP clients see it, with every answer
// that does not depend on the request already encoded.
type Endpoint struct {
	*pipeline.Server
	// UploadBytes is the largest upload that a tool declares. Limits on bodies rise by it.
	UploadBytes int64

	serverInfo   implementation
	serverMeta   members
	cacheFields  members
	instructions string

	tools, resources, prompts members
	resourceTemplates         members
	contents                  map[string]members
	// computed are the resources that are not in contents: exact ones, then templates.
	computed      []computedResource
	promptsByName map[string]*beaverv1.Prompt
	hasApps       bool
	// ownTools are those that no upstream defines, and merged is the latest list of all.
	ownTools call.Arguments
	merged   atomic.Pointer[mergedTools]

	// roster is set for an agent, whose own server has no tools.
	roster Roster

	// superseded closes once successor is final.
	superseded chan struct{}
	successor  *Endpoint
	// changed names the lists that differ in the successor. All open streams share the answer.
	changed func() []string
}

// EndpointOptions say how an Endpoint presents itself.
type EndpointOptions struct {
	Version string
	// ListTTL is how long a client may keep a list.
	ListTTL time.Duration
	// Public is set when callers are not authenticated.
	Public bool
	Roster Roster
}

type implementation struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitzero"`
	Icons       []icon `json:"icons,omitzero"`
}

type icon struct {
	Src      string   `json:"src"`
	MimeType string   `json:"mimeType,omitzero"`
	Sizes    []string `json:"sizes,omitempty"`
}

// NewEndpoint encodes a server's lists.
func NewEndpoint(server *pipeline.Server, o EndpointOptions) (*Endpoint, error) {
	policy := server.Policy
	e := &Endpoint{
		Server:       server,
		serverInfo:   implementation{Name: server.Name, Version: o.Version},
		instructions: preamble,
		roster:       o.Roster,
		superseded:   make(chan struct{}),
	}
	if persona := policy.GetPersona(); persona != nil {
		e.serverInfo = implementation{Name: persona.GetName(), Version: persona.GetVersion(), Description: persona.GetDescription()}
		e.instructions = policy.GetInstructions()
	} else if own := policy.GetInstructions(); own != "" {
		e.instructions += "\n\n" + own
	}
	// Every modern result repeats this, so it goes without the icons, which may be large.
	e.serverMeta = membersOf(serverMeta{implementation{Name: e.serverInfo.Name, Version: e.serverInfo.Version}})
	for _, i := range policy.GetIcons() {
		e.serverInfo.Icons = append(e.serverInfo.Icons, icon{i.GetSrc(), i.GetMimeType(), i.GetSizes()})
	}
	scope := "private"
	if o.Public {
		scope = "public"
	}
	e.cacheFields = fmt.Appendf(nil, `"ttlMs":%d,"cacheScope":%q`, o.ListTTL.Milliseconds(), scope)
	e.listResources()
	e.listPrompts()
	return e, e.listTools()
}

type serverMeta struct {
	ServerInfo implementation `json:"io.modelcontextprotocol/serverInfo"`
}

// Supersede moves open streams to the next revision, or ends them if it is nil.
func (e *Endpoint) Supersede(next *Endpoint) {
	e.successor, e.changed = next, sync.OnceValue(func() []string { return changedLists(e, next) })
	close(e.superseded)
}

type serverCapabilities struct {
	Tools       *listCapability `json:"tools,omitzero"`
	Prompts     *listCapability `json:"prompts,omitzero"`
	Resources   *listCapability `json:"resources,omitzero"`
	Logging     *struct{}       `json:"logging,omitzero"`
	Completions *struct{}       `json:"completions,omitzero"`
	Extensions  jsontext.Value  `json:"extensions,omitzero"`
}

type listCapability struct {
	ListChanged bool `json:"listChanged"`
	Subscribe   bool `json:"subscribe,omitzero"`
}

func (e *Endpoint) capabilities() serverCapabilities {
	offered := &listCapability{ListChanged: true}
	var c serverCapabilities
	if len(e.Policy.GetTools()) > 0 || e.Policy.GetPersona() == nil || e.roster != nil {
		c.Tools = offered
	}
	if len(e.promptsByName) > 0 || e.Relays("prompts/get") {
		c.Prompts = offered
	}
	if len(e.Policy.GetResources()) > 0 || e.Relays("resources/read") {
		c.Resources = &listCapability{ListChanged: true, Subscribe: e.Relays("resources/read")}
	}
	if e.relaysCalls() {
		c.Logging = new(struct{})
	}
	if e.Relays("completion/complete") {
		c.Completions = new(struct{})
	}
	if e.hasApps || e.Relays("resources/read") {
		c.Extensions = jsontext.Value(`{"io.modelcontextprotocol/ui":{}}`)
	}
	return c
}

// relaysCalls reports whether a call may reach another MCP server.
func (e *Endpoint) relaysCalls() bool { return e.Proxies != nil || e.roster != nil }

// latest returns the newest revision, or nil if the server has been removed.
func (e *Endpoint) latest() *Endpoint {
	for e != nil {
		select {
		case <-e.superseded:
			e = e.successor
		default:
			return e
		}
	}
	return nil
}

// run keeps a revision's connections open for one round of a call. If they have
// been given up since the request was routed, the newest revision takes it.
func (e *Endpoint) run(ctx context.Context, enter entry, request *pipeline.Request) *call.Result {
	for e != nil && !e.Hold() {
		e = e.latest()
	}
	if e == nil {
		return &call.Result{Failure: call.Failf(call.Unavailable, "the server has been removed, and the call was not run")}
	}
	defer e.Release()
	if e.roster != nil { // What it lacks is answered below, as any unknown tool is.
		if result := e.roster.Call(ctx, request); result != nil {
			return result
		}
	}
	return enter(e.Server, ctx, request)
}
