package admin

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/fleet"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ListWorkers implements the admin API.
func (s *Service) ListWorkers(context.Context, *beaverv1.ListWorkersRequest) (*beaverv1.ListWorkersResponse, error) {
	return &beaverv1.ListWorkersResponse{Workers: s.Hub.Workers()}, nil
}

// GetRollout implements the admin API.
func (s *Service) GetRollout(_ context.Context, request *beaverv1.GetRolloutRequest) (*beaverv1.GetRolloutResponse, error) {
	name := request.GetName()
	server, err := s.Store.Server(name)
	if err == nil && server.GetRollout() == nil {
		err = store.NotFoundError("rollout of " + name + "; `beaverctl push --canary` starts one")
	}
	if err != nil {
		return nil, s.failure(err)
	}
	canary, baseline := s.Judge.Cohorts(name)
	if store.Canary(server) != nil {
		canary.Workers, baseline.Workers = s.Hub.Cohorts(fleet.ServerKey + name)
	}
	return &beaverv1.GetRolloutResponse{Rollout: server.GetRollout(), Canary: canary, Baseline: baseline}, nil
}

// PromoteRollout implements the admin API.
func (s *Service) PromoteRollout(ctx context.Context, request *beaverv1.PromoteRolloutRequest) (*beaverv1.PromoteRolloutResponse, error) {
	rollout, delivery, err := s.endRollout(ctx, "promote", &beaverv1.EndRolloutCommand{
		Server: request.GetName(), State: beaverv1.RolloutState_ROLLOUT_STATE_PROMOTED,
	})
	return &beaverv1.PromoteRolloutResponse{Rollout: rollout, Delivery: delivery}, err
}

// AbortRollout implements the admin API.
func (s *Service) AbortRollout(ctx context.Context, request *beaverv1.AbortRolloutRequest) (*beaverv1.AbortRolloutResponse, error) {
	rollout, delivery, err := s.endRollout(ctx, "abort", &beaverv1.EndRolloutCommand{
		Server: request.GetName(), State: beaverv1.RolloutState_ROLLOUT_STATE_ABORTED, Reason: access.From(ctx).Name + " asked for it",
	})
	return &beaverv1.AbortRolloutResponse{Rollout: rollout, Delivery: delivery}, err
}

func (s *Service) endRollout(ctx context.Context, action string, command *beaverv1.EndRolloutCommand) (*beaverv1.Rollout, *beaverv1.Delivery, error) {
	outcome, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, action, command.GetServer(), ""),
		Kind:  &beaverv1.StoreCommand_EndRollout{EndRollout: command},
	}, nil)
	return outcome.Server.GetRollout(), delivery, err
}
