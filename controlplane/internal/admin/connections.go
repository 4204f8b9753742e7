package admin

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/accounts"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ListConnections implements the admin API.
func (s *Service) ListConnections(ctx context.Context, request *beaverv1.ListConnectionsRequest) (*beaverv1.ListConnectionsResponse, error) {
	of, err := s.actingOwner(ctx, request.GetOwner())
	if err != nil {
		return nil, err
	}
	response := new(beaverv1.ListConnectionsResponse)
	for _, account := range s.Accounts.Of(of) {
		connected, err := s.Accounts.Connected(of, account.Secret)
		if err != nil {
			return nil, s.failure(err)
		}
		response.Connections = append(response.Connections, &beaverv1.Connection{Provider: account.Name, Connected: connected, SigningIn: s.Accounts.SigningIn(of, account)})
	}
	return response, nil
}

func (s *Service) account(ctx context.Context, whose, name string) (owner.ID, accounts.Account, error) {
	of, err := s.actingOwner(ctx, whose)
	account, exists := s.Accounts.Find(of, name)
	if err == nil && !exists {
		err = status.Errorf(codes.NotFound, "%s has nothing named %.80q to sign in to", of, name)
	}
	return of, account, err
}

// StartConnection implements the admin API.
func (s *Service) StartConnection(ctx context.Context, request *beaverv1.StartConnectionRequest) (*beaverv1.StartConnectionResponse, error) {
	of, account, err := s.account(ctx, request.GetOwner(), request.GetProvider())
	if err != nil {
		return nil, err
	}
	link, err := s.signIn(ctx, of, account)
	return &beaverv1.StartConnectionResponse{Provider: account.Name, Connected: link == nil, Authorization: link}, err
}

// signIn returns no link for an owner who needs none.
func (s *Service) signIn(ctx context.Context, of owner.ID, account accounts.Account) (*beaverv1.Authorization, error) {
	if connected, err := s.Accounts.Connected(of, account.Secret); err != nil {
		return nil, s.failure(err)
	} else if connected {
		return nil, nil
	}
	link, err := s.Accounts.Start(ctx, of, account)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "the sign-in to %s cannot start: %v", account.Name, err)
	}
	return link, nil
}

// RemoveConnection implements the admin API. It leaves a secret that was stored by hand.
func (s *Service) RemoveConnection(ctx context.Context, request *beaverv1.RemoveConnectionRequest) (*beaverv1.RemoveConnectionResponse, error) {
	of, account, err := s.account(ctx, request.GetOwner(), request.GetProvider())
	if err != nil {
		return nil, err
	}
	cancelled := s.Accounts.Cancel(of, account)
	held, _, err := s.Store.Secret(of, account.Secret)
	switch {
	case err != nil:
		return nil, s.failure(err)
	case held.GetPurpose() != agent.Grant && cancelled:
		return new(beaverv1.RemoveConnectionResponse), nil
	case held.GetPurpose() != agent.Grant:
		return nil, status.Errorf(codes.NotFound, "%s has not signed in to %s", of, account.Name)
	}
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit:    audit(ctx, "disconnect", "", fmt.Sprintf("%s of %s", account.Name, of)),
		IfSecret: held, Kind: &beaverv1.StoreCommand_RemoveSecret{RemoveSecret: held},
	}, nil)
	return &beaverv1.RemoveConnectionResponse{Delivery: deliveryFor(ctx, delivery)}, err
}
