package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	maxListedBytes = 32 << 20
	// maxAgentBytes keeps one agent's large calls from crowding out the others'.
	maxAgentBytes  = 2 << 20
	maxRemarkBytes = 4 << 10
)

// pending returns the undecided calls that the caller covers, oldest first.
func (s *Service) pending(ctx context.Context, prefix string) ([]*beaverv1.StoredHold, error) {
	holds, err := s.Store.Holds(prefix, time.Now())
	holds = slices.DeleteFunc(holds, func(h *beaverv1.StoredHold) bool {
		return h.GetDecision() != "" || !access.From(ctx).Covers(agent.OwnerOf(h.GetAgent()))
	})
	slices.SortFunc(holds, store.Oldest)
	return holds, err
}

// heldCalls is pending, with the arguments.
func (s *Service) heldCalls(ctx context.Context, prefix string) (calls []*beaverv1.HeldCall, more bool, _ error) {
	holds, err := s.pending(ctx, prefix)
	size, sizeOf := 0, map[string]int{}
	for _, hold := range holds {
		if sizeOf[hold.GetAgent()] >= maxAgentBytes {
			more = true
			continue
		}
		arguments, err := s.Vault.Read(store.HoldLabel(hold.GetInterrupt().GetId()))
		if _, gone := errors.AsType[store.NotFoundError](err); gone {
			continue
		}
		if err != nil {
			return nil, false, err
		}
		if size+len(arguments) > maxListedBytes {
			more = true
			continue
		}
		size += len(arguments)
		sizeOf[hold.GetAgent()] += len(arguments)
		hold.Interrupt.Arguments = string(arguments)
		calls = append(calls, &beaverv1.HeldCall{Agent: &beaverv1.AgentName{Id: hold.GetAgent()}, Interrupt: hold.GetInterrupt()})
	}
	return calls, more, err
}

// ListInterrupts implements the admin API.
func (s *Service) ListInterrupts(ctx context.Context, _ *beaverv1.ListInterruptsRequest) (*beaverv1.ListInterruptsResponse, error) {
	prefix := ""
	if principal := access.From(ctx); !principal.Covers(owner.Deployment) {
		prefix = string(principal.Owner) + "/"
	}
	calls, more, err := s.heldCalls(ctx, prefix)
	if err != nil {
		return nil, s.failure(err)
	}
	return &beaverv1.ListInterruptsResponse{Interrupts: calls, More: more}, nil
}

// ApproveInterrupt implements the admin API.
func (s *Service) ApproveInterrupt(ctx context.Context, request *beaverv1.ApproveInterruptRequest) (*beaverv1.ApproveInterruptResponse, error) {
	decisions, err := s.decide(ctx, "approve", &beaverv1.DecideCommand{Agent: request.GetAgent(), Id: request.GetId(), Decision: store.Approved, Remark: request.GetNote()})
	return &beaverv1.ApproveInterruptResponse{Decisions: decisions}, err
}

// DenyInterrupt implements the admin API.
func (s *Service) DenyInterrupt(ctx context.Context, request *beaverv1.DenyInterruptRequest) (*beaverv1.DenyInterruptResponse, error) {
	decisions, err := s.decide(ctx, "deny", &beaverv1.DecideCommand{Agent: request.GetAgent(), Id: request.GetId(), Decision: store.Rejected, Remark: request.GetReason()})
	return &beaverv1.DenyInterruptResponse{Decisions: decisions}, err
}

func (s *Service) decide(ctx context.Context, action string, command *beaverv1.DecideCommand) (_ []*beaverv1.Decision, err error) {
	if command.Agent, err = s.coveredAgent(ctx, command.GetAgent()); err != nil {
		return nil, err
	}
	if len(command.GetRemark()) > maxRemarkBytes {
		return nil, invalid("a note or a reason has %d bytes at most", maxRemarkBytes)
	}
	command.Now = timestamppb.Now()
	_, _, err = s.Commit(&beaverv1.StoreCommand{
		Audit: audit(ctx, action, "", fmt.Sprintf("call %s of %s", command.GetId(), command.GetAgent())),
		Kind:  &beaverv1.StoreCommand_Decide{Decide: command},
	}, nil)
	if err != nil {
		return nil, s.failure(err)
	}
	return []*beaverv1.Decision{{Id: command.GetId(), Decision: command.GetDecision()}}, nil
}

// GetAuthorization implements the admin API.
func (s *Service) GetAuthorization(ctx context.Context, request *beaverv1.GetAuthorizationRequest) (*beaverv1.GetAuthorizationResponse, error) {
	id, err := s.coveredAgent(ctx, request.GetAgent())
	if err != nil {
		return nil, err
	}
	holds, err := s.pending(ctx, id+" ")
	if err != nil {
		return nil, s.failure(err)
	}
	for _, hold := range holds {
		if account, exists := s.Accounts.Find(agent.OwnerOf(id), hold.GetSignIn()); exists && hold.GetInterrupt().GetId() == request.GetId() {
			link, err := s.signIn(ctx, agent.OwnerOf(id), account)
			return &beaverv1.GetAuthorizationResponse{Authorization: cmp.Or(link, new(beaverv1.Authorization))}, err
		}
	}
	return nil, status.Errorf(codes.NotFound, "%s has no call %.40q that waits for a sign-in", id, request.GetId())
}
