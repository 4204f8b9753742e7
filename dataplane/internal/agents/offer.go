package agents

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// offer is one listing of a server's tools, ready for any agent that shares it. It never changes.
type offer struct {
	// It was made from these.
	server      *beaverv1.GatewayServer
	catalog     *mcpclient.Catalog
	definitions *call.Arguments

	tools  []*tool
	byName map[string]*tool // by exposed name
	digest string
	call   func(context.Context, *pipeline.Request) *call.Result
}

type tool struct {
	// name is the server's own, and the definitions have the exposed one.
	name               string
	definition, legacy []byte
	subject            agent.Subject
}

func (t *tool) definitionFor(modern bool) []byte {
	if modern {
		return t.definition
	}
	return t.legacy
}

func newOffer(server *beaverv1.GatewayServer, definitions call.Arguments) *offer {
	o, hash := &offer{server: server, byName: map[string]*tool{}}, sha256.New()
	for _, d := range definitions {
		exposed := agent.Exposed(server.GetPrefix(), d.Name)
		if !agent.Keeps(server, d.Name) || o.byName[exposed] != nil {
			continue
		}
		readOnly := rawjson.Kind(rawjson.Member(rawjson.Member(d.JSON, "annotations"), "readOnlyHint")) == 't'
		definition := mcpclient.Renamed(d.JSON, exposed)
		t := &tool{d.Name, definition, mcp.LegacyDefinition(definition), agent.Subject{
			Names: agent.Qualify(agent.NamesOf(server), d.Name), Gated: agent.Gates(server, d.Name, readOnly), Personal: owner.ID(server.GetOwner()).IsUser(),
		}}
		o.tools, o.byName[exposed] = append(o.tools, t), t
		hash.Write(t.definition)
	}
	o.digest = string(hash.Sum(nil))
	return o
}

// offerOf loads a catalog as a policy that allows each tool just as it is now. So
// one that changes is refused until it has been judged again.
func (g *Gateway) offerOf(l *link, server *beaverv1.GatewayServer, catalog *mcpclient.Catalog) (*offer, error) {
	if o := l.offer.Load(); o != nil && o.catalog == catalog && o.server == server {
		return o, nil
	}
	l.offering.Lock()
	defer l.offering.Unlock()
	if o := l.offer.Load(); o != nil && o.catalog == catalog && o.server == server {
		return o, nil
	}
	policy := &beaverv1.Policy{Upstreams: []*beaverv1.Upstream{{Kind: &beaverv1.Upstream_Mcp{Mcp: new(beaverv1.McpUpstream)}}}}
	var definitions call.Arguments
	for _, t := range catalog.Tools {
		definitions = append(definitions, call.Argument{Name: t.Name, JSON: t.JSON})
		policy.Tools = append(policy.Tools, &beaverv1.Tool{
			Name: t.Name, Controls: &beaverv1.Controls{Timeout: server.GetTimeout()},
			Action: &beaverv1.Tool_Mcp{Mcp: &beaverv1.McpCall{Name: t.Name, Accepted: t.Fingerprint}},
		})
	}
	// It needs no release, since it borrows its one connection.
	loaded, err := g.Runtime.Load(pipeline.Definition{
		Name: l.name, Policy: policy, Borrowed: &pipeline.Borrowed{Upstream: l.Upstream, Identity: l.identity, Timeout: server.GetTimeout().AsDuration()},
	})
	if err != nil {
		return nil, err
	}
	o := newOffer(server, definitions)
	o.catalog, o.call = catalog, loaded.Call
	l.offer.Store(o)
	return o, nil
}

func (g *Gateway) pushedOffer(ctx context.Context, server *beaverv1.GatewayServer) (*offer, error) {
	endpoint := g.Pushed(server.GetPushed())
	if endpoint == nil {
		return nil, errors.New("it has not been pushed")
	}
	definitions, err := endpoint.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	if known, _ := g.pushed.Load(server.GetPushed()); known != nil {
		if o := known.(*offer); o.definitions == definitions && (o.server == server || proto.Equal(o.server, server)) {
			return o, nil
		}
	}
	o := newOffer(server, *definitions)
	o.definitions, o.call = definitions, endpoint.CallWithin
	g.pushed.Store(server.GetPushed(), o)
	return o, nil
}

// connectTool is all that a server offers until its agent's owner has signed in.
const connectTool = "connect"

func connectDefinition(server *beaverv1.GatewayServer) []byte {
	return fmt.Appendf(nil, `{"name":%q,"description":"Ask your owner to sign in to %s. Its tools appear once they have.",`+
		`"inputSchema":{"type":"object","properties":{},"additionalProperties":false},"annotations":{"readOnlyHint":true}}`,
		agent.Exposed(server.GetPrefix(), connectTool), server.GetName()) // Both are plain ASCII.
}
