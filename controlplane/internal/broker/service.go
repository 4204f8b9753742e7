// Package broker does for workers what must happen once for a whole fleet.
package broker

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/accounts"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/calllog"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxIDBytes = 64

// Service implements the broker API. Its caller checks the worker token.
type Service struct {
	beaverv1.UnimplementedBrokerServiceServer

	Ledger   *ledger.Ledger
	Calls    *calllog.Log
	Accounts *accounts.Service
}

// Spend implements the broker API.
func (s *Service) Spend(_ context.Context, request *beaverv1.SpendRequest) (*beaverv1.SpendResponse, error) {
	if size := len(request.GetNonce()); size == 0 || size > maxIDBytes {
		return nil, status.Errorf(codes.InvalidArgument, "a nonce has 1 to %d bytes", maxIDBytes)
	}
	outcome, err := s.Ledger.Store.Apply(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_Spend{
		Spend: &beaverv1.SpendCommand{Nonce: request.GetNonce(), Expires: request.GetExpires(), Now: timestamppb.Now()},
	}})
	switch {
	case err != nil:
		return nil, s.failure(err)
	case outcome.Unchanged:
		return nil, status.Error(codes.AlreadyExists, "it has been used, or has expired")
	}
	return new(beaverv1.SpendResponse), nil
}

// MintToken implements the broker API.
func (s *Service) MintToken(ctx context.Context, request *beaverv1.MintTokenRequest) (*beaverv1.MintTokenResponse, error) {
	token, err := s.Ledger.Minter.Token(ctx, request.GetServer(), request.GetClient(), request.GetReplaces())
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return &beaverv1.MintTokenResponse{Token: token.Text, ExpiresIn: lifeOf(token)}, nil
}

// ReportCalls implements the broker API.
func (s *Service) ReportCalls(_ context.Context, request *beaverv1.ReportCallsRequest) (*beaverv1.ReportCallsResponse, error) {
	batch := request.GetBatch()
	if size := len(batch.GetId()); size == 0 || size > maxIDBytes {
		return nil, status.Errorf(codes.InvalidArgument, "a batch's id has 1 to %d bytes", maxIDBytes)
	}
	fresh, err := s.Calls.Append(batch)
	if err != nil {
		return nil, s.failure(err)
	}
	if fresh {
		for _, verdict := range s.Ledger.Judge.Count(batch.GetCalls()) {
			s.Ledger.Abort(verdict)
		}
	}
	return new(beaverv1.ReportCallsResponse), nil
}

// failure keeps the cause from the worker, which would pass it on to a caller.
func (s *Service) failure(err error) error {
	s.Ledger.Log.Error("the store failed", "error", err)
	return status.Error(codes.Internal, "the control plane's store failed; its log has the cause")
}
