package admin

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// PushGateway implements the admin API.
func (s *Service) PushGateway(ctx context.Context, request *beaverv1.PushGatewayRequest) (*beaverv1.PushGatewayResponse, error) {
	if name := request.GetSources().GetEntry().GetName(); name != gateway.ConfigFile {
		return nil, invalid("the entry of a config directory is %s, not %.80q", gateway.ConfigFile, name)
	}
	compiled, err := gateway.Sources(request.GetSources())
	if err = cmp.Or(checkKnown(request), err); err != nil {
		return nil, invalid("%.4000s", status.Convert(err).Message())
	}
	stored := &beaverv1.StoredGateway{Gateway: compiled.Gateway, Environment: compiled.Environment}
	response := &beaverv1.PushGatewayResponse{
		Agents: uint32(len(compiled.Gateway.GetAgents())), Servers: uint32(len(compiled.Gateway.GetServers())),
		Unchanged: proto.Equal(stored, s.Gateway().Stored), Warnings: compiled.Warnings,
	}
	encoded, err := proto.Marshal(stored)
	if err != nil || request.GetDryRun() {
		return response, err
	}
	command := &beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_PutGateway{PutGateway: true}}
	if !response.GetUnchanged() {
		command.Audit = audit(ctx, "push config", "", fmt.Sprintf("%d agents and %d servers", response.GetAgents(), response.GetServers()))
	}
	_, response.Delivery, err = s.commit(ctx, command, map[string][]byte{store.GatewayLabel: encoded})
	return response, err
}
