package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ListAgents implements the admin API.
func (s *Service) ListAgents(ctx context.Context, _ *beaverv1.ListAgentsRequest) (*beaverv1.ListAgentsResponse, error) {
	response := new(beaverv1.ListAgentsResponse)
	for _, definition := range s.Gateway().GetAgents() {
		id := definition.GetId()
		if !access.From(ctx).Covers(agent.OwnerOf(id)) {
			continue
		}
		standing, standingErr := s.Store.Standing(id)
		held, err := s.pending(ctx, id+" ")
		if err := cmp.Or(standingErr, err); err != nil {
			return nil, s.failure(err)
		}
		response.Agents = append(response.Agents, &beaverv1.AgentSummary{
			Id: id, Owner: string(agent.OwnerOf(id)), Description: definition.GetDescription(), Labels: store.Labels(standing), Held: uint32(len(held)),
		})
	}
	return response, nil
}

// GetAgent implements the admin API.
func (s *Service) GetAgent(ctx context.Context, request *beaverv1.GetAgentRequest) (*beaverv1.GetAgentResponse, error) {
	definition, err := s.definedAgent(ctx, request.GetAgent())
	if err != nil {
		return nil, err
	}
	directory, pushed, err := s.directory()
	if err != nil {
		return nil, err
	}
	standing, standingErr := s.Store.Standing(definition.GetId())
	held, _, err := s.heldCalls(ctx, definition.GetId()+" ")
	if err := cmp.Or(standingErr, err); err != nil {
		return nil, s.failure(err)
	}
	response := &beaverv1.GetAgentResponse{Definition: definition, Labels: store.Labels(standing), Missing: slices.Clone(definition.GetTools())}
	for _, call := range held {
		response.Held = append(response.Held, call.GetInterrupt())
	}
	for _, layer := range directory.PolicyOf(definition) {
		response.Policies = append(response.Policies, layer.Rules)
	}
	for _, per := range store.Periods {
		response.Spend = append(response.Spend, store.TallyAt(standing, per, time.Now()))
	}
	for _, listed := range directory.Listing(definition) {
		seen := s.lastSeen(ctx, listed, agent.OwnerOf(definition.GetId()), pushed)
		response.Servers = append(response.Servers, seen)
		response.Missing = slices.DeleteFunc(response.Missing, func(entry string) bool {
			pattern, grants := agent.Grants(entry, listed.Server)
			return grants && (seen.GetState() == "idle" || slices.ContainsFunc(seen.GetTools(), func(tool string) bool { return agent.Match(pattern, tool) }))
		})
	}
	return response, nil
}

func (s *Service) lastSeen(ctx context.Context, listed agent.Listed, caller owner.ID, pushed map[string][]string) *beaverv1.AgentServer {
	server, holder := listed.Server, agent.HolderOf(listed.Server, caller)
	seen := &beaverv1.AgentServer{Name: server.GetName(), State: "down"}
	up, down := s.reports(ctx, agent.KeyOf(server), holder)
	tools, isPushed := pushed[server.GetPushed()]
	connected, _ := s.Accounts.Connected(holder, server.GetAccount()) // It is only shown.
	switch refusal := s.Gateway().CheckAdded(server); {
	case refusal != nil:
		seen.Reason = refusal.Error()
	case server.GetPushed() != "" && !isPushed:
		seen.Reason = "no server " + server.GetPushed() + " has been pushed"
	case holder != "" && !connected && server.GetOwnersSecret():
		seen.Reason = fmt.Sprintf("%s holds no secret %s", holder, server.GetAccount())
	case holder != "" && !connected:
		seen.State = "needs sign-in"
	case !isPushed && up == nil && down == "":
		seen.State = "idle"
	case !isPushed && up == nil:
		seen.Reason = down
	default:
		seen.State, seen.Tools = "up", slices.DeleteFunc(slices.Concat(tools, up.GetTools()), func(tool string) bool {
			return !agent.Keeps(server, tool) || !agent.MatchAny(listed.Patterns, tool)
		})
		if seen.Reason = down; down != "" {
			seen.State = "partly down"
		}
	}
	return seen
}

// reports returns one of a worker that has the connection up, and why any has it
// down. Only an admin is told which.
func (s *Service) reports(ctx context.Context, server string, holder owner.ID) (up *beaverv1.UpstreamReport, down string) {
	for _, worker := range s.Hub.Workers() {
		switch report := s.Upstreams.Of(worker.GetName(), server, holder); {
		case report.GetDown() == "":
			up = cmp.Or(up, report)
		case access.From(ctx).Covers(owner.Deployment):
			down = "on " + worker.GetName() + ": " + report.GetDown()
		default:
			down = report.GetDown()
		}
	}
	return up, down
}

// ClearAgent implements the admin API.
func (s *Service) ClearAgent(ctx context.Context, request *beaverv1.ClearAgentRequest) (*beaverv1.ClearAgentResponse, error) {
	definition, err := s.definedAgent(ctx, request.GetAgent())
	if err != nil {
		return nil, err
	}
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "agent clear", "", definition.GetId()),
		Kind:  &beaverv1.StoreCommand_ClearLabel{ClearLabel: &beaverv1.ClearLabelCommand{Agent: definition.GetId(), Now: timestamppb.Now()}},
	}, nil)
	return &beaverv1.ClearAgentResponse{Delivery: deliveryFor(ctx, delivery)}, err
}
