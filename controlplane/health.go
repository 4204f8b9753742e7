package controlplane

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// registerHealth answers for the whole server, and reads no request. A check needs
// no token, and gRPC would let its request be as large as a push.
func registerHealth(server *grpc.Server) *health.Server {
	service, state := grpc_health_v1.Health_ServiceDesc, health.NewServer()
	service.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		service.Methods[i].Handler = func(state any, ctx context.Context, _ func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
			return method.Handler(state, ctx, func(any) error { return nil }, intercept)
		}
	}
	server.RegisterService(&service, state)
	return state
}
