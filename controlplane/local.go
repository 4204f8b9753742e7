package controlplane

import (
	"context"
	"path"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// localConn calls the admin API inside the process, for the principal in the
// context. So the HTTP API is under the same rules as gRPC.
type localConn struct {
	service beaverv1.AdminServiceServer
}

func (c localConn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if err := access.Authorize(access.From(ctx), method); err != nil {
		return err
	}
	for _, known := range beaverv1.AdminService_ServiceDesc.Methods {
		if known.MethodName != path.Base(method) {
			continue
		}
		response, err := known.Handler(c.service, ctx, func(into any) error {
			proto.Merge(into.(proto.Message), request.(proto.Message))
			return nil
		}, nil)
		if err == nil {
			proto.Merge(reply.(proto.Message), response.(proto.Message))
		}
		return err
	}
	return status.Error(codes.Unimplemented, "there is no such method")
}

func (localConn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "streams need gRPC")
}
