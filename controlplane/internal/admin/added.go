package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	maxAddedServers = 200
	maxAddedBytes   = 64 << 10
)

// AddOwnerServer implements the admin API.
func (s *Service) AddOwnerServer(ctx context.Context, request *beaverv1.AddOwnerServerRequest) (*beaverv1.AddOwnerServerResponse, error) {
	of, err := s.actingOwner(ctx, request.GetOwner())
	if err := cmp.Or(err, checkKnown(request)); err != nil {
		return nil, err
	}
	server, err := s.describeAdded(ctx, of, request)
	if err != nil {
		return nil, invalid("%v", err)
	}
	stored := &beaverv1.StoredOwnerServer{Owner: string(of), Name: server.GetName()}
	if server.GetSignIn() != nil {
		stored.Account = server.GetAccount()
	}
	encoded, _ := proto.Marshal(server) // Its texts came in a message.
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "server add", "", fmt.Sprintf("%s of %s, at %s", server.GetName(), of, agent.Host(server.GetUrl()))),
		Kind:  &beaverv1.StoreCommand_AddOwnerServer{AddOwnerServer: stored},
	}, map[string][]byte{store.AddedLabel(of, server.GetName()): encoded})
	if err != nil {
		return nil, err
	}
	response := &beaverv1.AddOwnerServerResponse{Server: server.GetName(), Delivery: deliveryFor(ctx, delivery)}
	if account, signsIn := s.Accounts.Find(of, server.GetAccount()); signsIn && !server.GetOwnersSecret() {
		if response.Authorization, err = s.signIn(ctx, of, account); err != nil { // A request that fails leaves nothing behind.
			_, undone := s.removeAdded(ctx, of, server.GetName())
			return nil, cmp.Or(undone, err)
		}
	}
	response.Connected = response.GetAuthorization() == nil
	return response, nil
}

// describeAdded builds a server from plain text alone, so nothing that an owner
// writes can name a variable, a file, a command or another's secret.
func (s *Service) describeAdded(ctx context.Context, of owner.ID, request *beaverv1.AddOwnerServerRequest) (*beaverv1.GatewayServer, error) {
	gateway := s.Gateway()
	if err := agent.CheckServerName(request.GetName()); err != nil {
		return nil, err
	}
	if proto.Size(request) > maxAddedBytes || len(gateway.Added[of]) >= maxAddedServers {
		return nil, fmt.Errorf("an owner can add %d servers, each described in %d bytes at most", maxAddedServers, maxAddedBytes)
	}
	_, err := mcpclient.ParseURL(request.GetUrl())
	if err == nil && !gateway.GetAllowPrivateUrls() {
		err = netguard.CheckURL(ctx, net.DefaultResolver, request.GetUrl())
	}
	if err != nil {
		return nil, fmt.Errorf("the URL is refused: %w", err)
	}
	server, endpoint := agent.NewServer(of, request.GetName()), &beaverv1.McpEndpoint{Url: agent.MaskedURL(ir.Text(request.GetUrl()))}
	server.Id, server.Url, server.Except = ledger.NewID()+"."+ledger.NewID(), request.GetUrl(), request.GetExcept()
	server.Source = &beaverv1.GatewayServer_Upstream{Upstream: &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Endpoint{Endpoint: endpoint}}}
	if request.GetOnly() != nil {
		server.Only = new(beaverv1.Patterns)
	}
	for _, value := range request.GetOnly().GetValues() {
		if value.GetStringValue() == "" {
			return nil, errors.New(`"only" is a list of tools' names`)
		}
		server.Only.Patterns = append(server.Only.Patterns, value.GetStringValue())
	}
	if err := agent.CheckOwnNames(server, slices.Concat(server.GetOnly().GetPatterns(), server.GetExcept())); err != nil {
		return nil, err
	}
	header, scheme := "Authorization", "Bearer"
	switch auth := request.GetAuth().GetKind().(type) {
	case nil:
		return nil, errors.New(`"auth" must hold one of "none", "secret" and "oauth"`)
	case *beaverv1.ServerAuth_None_:
		return server, nil
	case *beaverv1.ServerAuth_Secret:
		if header = cmp.Or(auth.Secret.GetHeader(), header); auth.Secret.Scheme != nil {
			scheme = auth.Secret.GetScheme()
		}
		server.Account, server.OwnersSecret = auth.Secret.GetName(), true
		if _, err = s.Vault.Secret(of, server.GetAccount(), agent.AccountPurposes(true)); err != nil {
			err = fmt.Errorf("%s must first hold that secret, for a header: %w", of, err)
		}
	case *beaverv1.ServerAuth_Oauth:
		err = s.setSignIn(server, auth.Oauth)
	}
	if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(scheme) {
		return nil, errors.New("the header's name or scheme has a character that it cannot have")
	}
	endpoint.Headers = []*beaverv1.NamedTemplate{agent.AccountTemplate(header, scheme, server.GetAccount())}
	return server, cmp.Or(err, gateway.CheckAdded(server))
}

func (s *Service) setSignIn(server *beaverv1.GatewayServer, auth *beaverv1.ServerAuth_OAuth) error {
	if server.Account = auth.GetProvider(); server.GetAccount() != "" {
		if s.Gateway().Provider(auth.GetProvider()) == nil || !proto.Equal(auth, &beaverv1.ServerAuth_OAuth{Provider: auth.GetProvider(), Scopes: auth.GetScopes()}) {
			return errors.New(`"provider" must be one of config.yaml's, and brings its own issuer and client`)
		}
		return nil
	}
	server.Account = agent.OwnAccount(server)
	server.SignIn = &beaverv1.Provider{Name: server.GetName(), Resource: server.GetUrl(), Issuer: auth.GetIssuer(), Scopes: auth.GetScopes()}
	if auth.GetClientId() != "" {
		server.SignIn.ClientId = ir.Text(auth.GetClientId())
	}
	if auth.GetClientSecret() != "" {
		server.SignIn.ClientSecret = ir.Text(auth.GetClientSecret())
		if auth.GetClientId() == "" || auth.GetIssuer() == "" { // Or the server could choose who is sent the secret.
			return errors.New(`"client_secret" needs "client_id" and "issuer"`)
		}
	}
	return nil
}

// ListOwnerServers implements the admin API.
func (s *Service) ListOwnerServers(ctx context.Context, request *beaverv1.ListOwnerServersRequest) (*beaverv1.ListOwnerServersResponse, error) {
	of, err := s.coveredOwner(ctx, request.GetOwner())
	if err := cmp.Or(err, s.checkDeclared(of)); err != nil {
		return nil, err
	}
	directory, _, err := s.directory()
	if err != nil {
		return nil, err
	}
	response := new(beaverv1.ListOwnerServersResponse)
	for _, server := range directory.Reach(of) {
		response.Servers = append(response.Servers, s.reachable(server))
	}
	return response, nil
}

func (s *Service) reachable(server *beaverv1.GatewayServer) *beaverv1.ReachableServer {
	shown := &beaverv1.ReachableServer{Owner: server.GetOwner(), Name: server.GetName(), Source: "config", Auth: "none"}
	if agent.IsAdded(server) {
		shown.Source = "runtime"
	} else if server.GetPushed() != "" {
		shown.Source = "pushed"
	}
	if address, _, _ := strings.Cut(server.GetUrl(), "?"); address != "" { // A query often holds a key.
		shown.Url = &address
	}
	if server.GetSignIn() != nil || !server.GetOwnersSecret() && s.Gateway().Provider(server.GetAccount()) != nil {
		shown.Auth = "oauth"
	} else if server.GetUpstream().GetEndpoint().GetHeaders() != nil || server.GetAccount() != "" {
		shown.Auth = "secret"
	}
	return shown
}

// RemoveOwnerServer implements the admin API.
func (s *Service) RemoveOwnerServer(ctx context.Context, request *beaverv1.RemoveOwnerServerRequest) (*beaverv1.RemoveOwnerServerResponse, error) {
	of, err := s.coveredOwner(ctx, request.GetOwner())
	if err != nil {
		return nil, err
	}
	named := func(server *beaverv1.GatewayServer) bool { return server.GetName() == request.GetName() }
	if of == owner.Deployment && slices.ContainsFunc(s.Gateway().GetServers(), named) {
		return nil, invalid("%s is in config.yaml; remove it there", request.GetName())
	}
	response, own := new(beaverv1.RemoveOwnerServerResponse), s.Gateway().Added[of]
	if at := slices.IndexFunc(own, named); at >= 0 {
		response.Server = s.reachable(own[at])
	}
	response.Delivery, err = s.removeAdded(ctx, of, request.GetName())
	return response, err
}

func (s *Service) removeAdded(ctx context.Context, of owner.ID, name string) (*beaverv1.Delivery, error) {
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "server rm", "", fmt.Sprintf("%s of %s", name, of)),
		Kind:  &beaverv1.StoreCommand_RemoveOwnerServer{RemoveOwnerServer: &beaverv1.StoredOwnerServer{Owner: string(of), Name: name}},
	}, nil)
	return deliveryFor(ctx, delivery), err
}
