package access

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ownerMethods take an owner's token too. Each asks Covers about the owner that it is given.
var ownerMethods = []string{
	beaverv1.AdminService_PutSecret_FullMethodName,
	beaverv1.AdminService_ListSecrets_FullMethodName,
	beaverv1.AdminService_RemoveSecret_FullMethodName,
	beaverv1.AdminService_ListAgents_FullMethodName,
	beaverv1.AdminService_GetAgent_FullMethodName,
	beaverv1.AdminService_ClearAgent_FullMethodName,
	beaverv1.AdminService_ListInterrupts_FullMethodName,
	beaverv1.AdminService_ApproveInterrupt_FullMethodName,
	beaverv1.AdminService_DenyInterrupt_FullMethodName,
	beaverv1.AdminService_GetAuthorization_FullMethodName,
	beaverv1.AdminService_AddOwnerServer_FullMethodName,
	beaverv1.AdminService_ListOwnerServers_FullMethodName,
	beaverv1.AdminService_RemoveOwnerServer_FullMethodName,
	beaverv1.AdminService_ListConnections_FullMethodName,
	beaverv1.AdminService_StartConnection_FullMethodName,
	beaverv1.AdminService_RemoveConnection_FullMethodName,
}

// Authorize says whether a principal may call a method. Whatever is not named
// here needs an admin's token.
func Authorize(principal Principal, method string) error {
	want := token.Admin
	switch {
	case serviceOf(method) == beaverv1.SyncService_ServiceDesc.ServiceName, serviceOf(method) == beaverv1.BrokerService_ServiceDesc.ServiceName:
		want = token.Worker
	case principal.Kind == token.Owner && slices.Contains(ownerMethods, method):
		want = token.Owner
	}
	if principal.Kind != want {
		return status.Errorf(codes.PermissionDenied, "this needs the %s token, and was given a token of kind %q", want, principal.Kind)
	}
	return nil
}

// Admit checks a gRPC call. It runs on the call's headers, where an interceptor
// would first let a stranger fill memory with a large request.
func (g *Gate) Admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	if call.FullMethodName == grpc_health_v1.Health_Check_FullMethodName || call.FullMethodName == grpc_health_v1.Health_List_FullMethodName {
		return ctx, nil
	}
	principal, err := g.Authenticate(call.Header.Get("authorization"))
	if err != nil {
		return ctx, err
	}
	return With(ctx, principal), Authorize(principal, call.FullMethodName)
}

func serviceOf(method string) string {
	service, _, _ := strings.Cut(strings.TrimPrefix(method, "/"), "/")
	return service
}
