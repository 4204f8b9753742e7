package dataplane

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/agents"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// DefaultOwnerIdle is how long an owner's connection or process stays open unused.
const DefaultOwnerIdle = 5 * time.Minute

func (w *Worker) newGateway() *agents.Gateway {
	return agents.New(agents.Options{
		Runtime: w.runtime, Control: w.config.Control, Idle: cmp.Or(w.config.OwnerIdle, DefaultOwnerIdle), Pushed: w.pushed, Proxied: w.proxied,
		Endpoint: mcp.EndpointOptions{Version: w.config.Version}, // Its lists are never kept, since a sign-in changes them.
	})
}

// pushed returns the endpoint of a server, or nil.
func (w *Worker) pushed(name string) *mcp.Endpoint {
	for server := w.server(name); server != nil; server = w.server(name) {
		if woken, err := w.wake(server); err == nil {
			return woken.endpoint
		} else if !errors.Is(err, errReplaced) {
			break
		}
	}
	return nil
}

func (w *Worker) server(name string) *Server {
	if state := w.state.Load(); state != nil {
		return state.Servers[name]
	}
	return nil
}

// proxied wakes nothing: a server that has MCP upstreams is never dormant.
func (w *Worker) proxied(name string) (upstreams []*beaverv1.McpUpstream) {
	if server := w.server(name); server != nil {
		for _, upstream := range server.definition.Policy.GetUpstreams() {
			upstreams = append(upstreams, upstream.GetMcp())
		}
	}
	return upstreams
}

// agentAt checks the token first, so that nobody learns which other agents there are.
func (w *Worker) agentAt(r *http.Request, state *State, at location) (*mcp.Endpoint, string, *refusal) {
	secret, given := token.FromAuthorization(r.Header.Get("Authorization"))
	switch caller, known := state.Callers[token.HashOf(secret)]; {
	case !given:
		return nil, "", &refusal{http.StatusUnauthorized, "", "an agent needs its token: Authorization: Bearer TOKEN"}
	case !known || caller.expired():
		return nil, "", invalidToken("the token is not an agent's, or is revoked or expired")
	case caller.Agent == "":
		return nil, "", &refusal{http.StatusForbidden, "", "the token is for servers, and not for an agent"}
	case caller.Agent != at.agent:
		return nil, "", &refusal{http.StatusForbidden, "", "the token is for the agent at /agents/" + url.PathEscape(caller.Agent) + "/"}
	default:
		if endpoint := w.agents.Endpoint(at.agent); endpoint != nil {
			return endpoint, caller.ID, nil
		}
		return nil, "", &refusal{http.StatusNotFound, "", "the config no longer has this agent"}
	}
}

func (w *Worker) routeAgent(out http.ResponseWriter, r *http.Request, state *State, at location) {
	endpoint, caller, refused := w.agentAt(r, state, at)
	if refused != nil {
		out.Header().Set("WWW-Authenticate", refused.challenge())
		wire.WriteError(out, refused.status, refused.message)
		return
	}
	w.serveTools(out, r, endpoint, at, caller)
}
