package agents

import (
	"context"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// listPatience is how long after it was opened a connection may hold up a listing.
const listPatience = 5 * time.Second

// roster looks its agent up afresh each time, so an open stream keeps no old grant.
type roster struct {
	*Gateway
	id string
}

func (r roster) AppendTools(ctx context.Context, dst []byte, modern bool) []byte {
	v := r.view(r.id)
	if v == nil {
		return dst
	}
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	links := make([]*link, len(v.sources))
	for i, from := range v.sources { // All of them connect at once.
		if from.refusal == nil && !from.needsSignIn && from.Server.GetUpstream() != nil {
			if links[i], _ = r.acquire(ctx, from); links[i] != nil {
				defer links[i].release()
			}
		}
	}
	for i, from := range v.sources {
		if l := links[i]; l != nil && l.look() == (sight{}) {
			select {
			case <-l.settled:
			case <-time.After(time.Until(l.opened.Add(listPatience))):
			case <-ctx.Done():
			}
		}
		if from.needsSignIn && v.canSignIn(from) {
			dst = append(rawjson.AppendComma(dst), connectDefinition(from.Server)...)
		} else if o := r.listed(ctx, from, links[i]); o != nil {
			for _, t := range o.tools {
				if agent.MatchAny(from.Patterns, t.name) {
					dst = append(rawjson.AppendComma(dst), t.definitionFor(modern)...)
				}
			}
		}
	}
	return dst
}

func (v *view) canSignIn(from *source) bool {
	return agent.IsAdded(from.Server) || v.snapshot.Provider(from.Server.GetAccount()) != nil
}

// listed returns what a source offers now, or nil if it is down.
func (g *Gateway) listed(ctx context.Context, from *source, l *link) (o *offer) {
	if from.Server.GetPushed() != "" {
		o, _ = g.pushedOffer(ctx, from.Server)
	} else if l != nil {
		if catalog := l.look().catalog; catalog != nil {
			o, _ = g.offerOf(l, from.Server, catalog)
		}
	}
	return o
}

// route is where a name leads. Its link, if any, must be released.
type route struct {
	*view
	from  *source
	link  *link
	offer *offer
	tool  *tool
	// down says why the source's tools are not known.
	down error
}

// find returns a route with no source for a name that the agent does not have.
func (r roster) find(ctx context.Context, name string) (to route) {
	if to.view = r.view(r.id); to.view == nil {
		return to
	}
	// No prefix holds the separator. The rest of the name is only ever looked up.
	prefix, _, separated := strings.Cut(name, agent.Separator)
	if to.from = to.byPrefix[prefix]; to.from == nil || !separated {
		return route{}
	}
	server := to.from.Server
	switch to.down = to.from.refusal; {
	case to.down != nil || to.from.needsSignIn:
		return to
	case server.GetPushed() != "":
		ctx, cancel := control.Timeout(server.GetTimeout().AsDuration()).Bound(ctx)
		defer cancel()
		to.offer, to.down = r.pushedOffer(ctx, server)
	default:
		if to.link, to.down = r.acquire(ctx, to.from); to.down == nil {
			to.offer, to.down = r.connected(ctx, to.link, server)
		}
	}
	if to.down != nil {
		return to
	}
	if to.tool = to.offer.byName[name]; to.tool == nil || !agent.MatchAny(to.from.Patterns, to.tool.name) {
		if to.tool = nil; server.GetAccount() == "" || name != agent.Exposed(prefix, connectTool) {
			to.from = nil
		}
	}
	return to
}

// connected waits for a link that is starting, or whose tools are being read again.
func (g *Gateway) connected(ctx context.Context, l *link, server *beaverv1.GatewayServer) (*offer, error) {
	state, err := l.Await(ctx)
	if err == nil && state.Session == nil {
		err = state.Err
	}
	if err != nil {
		return nil, err
	}
	return g.offerOf(l, server, state.Catalog)
}

func (to route) release() {
	if to.link != nil {
		to.link.release()
	}
}

func (r roster) Offers(ctx context.Context, name string) bool {
	to := r.find(ctx, name)
	defer to.release()
	return to.from != nil
}

func (r roster) Call(ctx context.Context, request *pipeline.Request) *call.Result {
	start, to := time.Now(), r.find(ctx, request.Tool)
	defer to.release()
	if to.from == nil {
		return nil
	}
	if to.tool == nil {
		event := pipeline.Event{Tool: request.Tool, Caller: request.Caller, Start: start, Result: r.standIn(ctx, to, request.Caller)}
		if known := to.link.lastOffered(request.Tool); known != nil {
			event.Tool, event.Known = known.name, true
		} else if request.Tool == agent.Exposed(to.from.Server.GetPrefix(), connectTool) {
			event.Tool, event.Known = connectTool, true
		}
		r.Runtime.Report(ctx, auditName(to.from.Server), event)
		return event.Result
	}
	handed := *request
	handed.Tool, handed.Mandate = to.tool.name, &pipeline.Mandate{Agent: to.view, Policy: to.policy, Tool: to.tool.subject, Server: to.from.Server}
	handed.Mandate.Tool.Aliases, handed.Mandate.Tool.Namesake = agent.Qualify(to.from.aliases, to.tool.name), to.from.namesake
	return to.offer.call(ctx, &handed)
}

// standIn answers for a server that is down or needs a sign-in, and for its connect tool.
func (r roster) standIn(ctx context.Context, to route, caller string) *call.Result {
	server := to.from.Server
	switch {
	case to.down != nil: // The reason may quote the server, so it is for `agent show` and not for a model.
		return &call.Result{Failure: call.Failf(call.Unavailable, "%s is down, so the call was not sent; `beaverctl agent show` says why", server.GetName())}
	case to.from.needsSignIn:
		return &call.Result{Failure: r.Runtime.HoldForSignIn(ctx, to.view, caller, server.GetName()+"/"+connectTool, server.GetAccount())}
	}
	return &call.Result{Text: &call.Text{Body: []byte(server.GetName() + " is connected. List the tools again to see what it offers.")}}
}
