package broker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// AdmitCall implements the broker API.
func (s *Service) AdmitCall(_ context.Context, call *beaverv1.AdmitCallRequest) (*beaverv1.AdmitCallResponse, error) {
	of, gateway := agent.OwnerOf(call.GetAgent()), s.Ledger.Gateway()
	definition := gateway.Agent(call.GetAgent())
	if definition == nil && of != owner.Deployment {
		return refused("its agent has been removed"), nil
	}
	if name := call.GetSignIn(); name != "" {
		account, exists := s.Accounts.Find(of, name)
		switch connected, err := s.Accounts.Connected(of, name); {
		case err != nil:
			return nil, s.failure(err)
		case connected:
			return &beaverv1.AdmitCallResponse{Verdict: &beaverv1.AdmitCallResponse_Admitted{Admitted: new(beaverv1.Admitted)}}, nil
		case !exists || account.Secret != name:
			return refused(fmt.Sprintf("%s holds no secret named %s, and there is no provider to sign in to", of, name)), nil
		}
		call.Ask, call.Digest = fmt.Sprintf("%s must sign in to %s.", of, account.Name), []byte(name)
	}

	command := &beaverv1.AdmitCommand{Call: call, Id: ledger.NewID(), Now: timestamppb.Now()}
	for _, layer := range gateway.PolicyOf(definition) {
		if layer.GetBudget() != nil && call.GetCostMicros() > 0 {
			command.Budgets = append(command.Budgets, &beaverv1.LayerBudget{Layer: layer.Level, Subject: layer.Payer, Budget: layer.GetBudget()})
		}
	}
	values := map[string][]byte{}
	if call.GetArguments() != "" {
		values[store.HoldLabel(command.GetId())] = []byte(call.GetArguments())
	}
	// A plain digest would let a reader of the store test guesses at an argument.
	call.Arguments, call.Digest = "", s.Ledger.Vault.Fingerprint("held call", call.GetDigest())
	outcome, _, err := s.Ledger.Commit(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_Admit{Admit: command}}, values)
	if err != nil {
		return nil, s.failure(err)
	}
	return outcome.Verdict, nil
}

func refused(reason string) *beaverv1.AdmitCallResponse {
	return &beaverv1.AdmitCallResponse{Verdict: &beaverv1.AdmitCallResponse_Refused{Refused: reason}}
}

// RefundCall implements the broker API.
func (s *Service) RefundCall(_ context.Context, refund *beaverv1.RefundCallRequest) (*beaverv1.RefundCallResponse, error) {
	if agent.OwnerOf(refund.GetAgent()) == "" || refund.GetCostMicros() <= 0 {
		return nil, status.Error(codes.InvalidArgument, "a refund has an agent and a cost")
	}
	if _, _, err := s.Ledger.Commit(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_Refund{Refund: refund}}, nil); err != nil {
		return nil, s.failure(err)
	}
	return new(beaverv1.RefundCallResponse), nil
}

// AwaitDecision implements the broker API.
func (s *Service) AwaitDecision(ctx context.Context, request *beaverv1.AwaitDecisionRequest) (*beaverv1.AwaitDecisionResponse, error) {
	for {
		settled := s.Ledger.Settled()
		holds, err := s.Ledger.Store.Holds(request.GetAgent()+" ", time.Now())
		if err != nil {
			return nil, s.failure(err)
		}
		if !slices.ContainsFunc(holds, func(h *beaverv1.StoredHold) bool {
			return h.GetInterrupt().GetId() == request.GetId() && h.GetDecision() == ""
		}) {
			return new(beaverv1.AwaitDecisionResponse), nil
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		case <-s.Ledger.Hub.Closed():
			return nil, status.Error(codes.Unavailable, "the control plane is stopping")
		}
	}
}

// ReadAccount implements the broker API.
func (s *Service) ReadAccount(_ context.Context, request *beaverv1.ReadAccountRequest) (*beaverv1.ReadAccountResponse, error) {
	token, err := s.Accounts.Token(owner.ID(request.GetOwner()), request.GetAccount(), request.GetHeaderOnly(), request.GetReplaces())
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return &beaverv1.ReadAccountResponse{Token: token.Text, ExpiresIn: lifeOf(token)}, nil
}

// lifeOf is a duration, which means the same on the worker's clock.
func lifeOf(token oauth.Token) *durationpb.Duration {
	if token.Expires.IsZero() {
		return nil
	}
	return durationpb.New(time.Until(token.Expires))
}

// ReportUpstreams implements the broker API.
func (s *Service) ReportUpstreams(_ context.Context, request *beaverv1.ReportUpstreamsRequest) (*beaverv1.ReportUpstreamsResponse, error) {
	s.Ledger.Upstreams.Note(request.GetWorker(), request.GetUpstreams())
	return new(beaverv1.ReportUpstreamsResponse), nil
}
