package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// ListServers implements the admin API.
func (s *Service) ListServers(context.Context, *beaverv1.ListServersRequest) (*beaverv1.ListServersResponse, error) {
	servers, err := s.Store.Servers()
	if err != nil {
		return nil, s.failure(err)
	}
	response := new(beaverv1.ListServersResponse)
	for _, server := range servers {
		response.Servers = append(response.Servers, server.GetCurrent())
		if store.Canary(server) != nil {
			response.Rollouts = append(response.Rollouts, server.GetRollout())
		}
	}
	return response, nil
}

// GetServer implements the admin API.
func (s *Service) GetServer(_ context.Context, request *beaverv1.GetServerRequest) (*beaverv1.GetServerResponse, error) {
	stored, err := s.Store.Revision(request.GetName(), request.GetRevision())
	if err != nil {
		return nil, s.failure(err)
	}
	entry := stored.GetFiles()[0]
	content, err := s.Vault.Read(entry.GetLabel())
	if err != nil {
		return nil, s.failure(err)
	}
	masked := compile.Redact(&beaverv1.File{Name: entry.GetName(), Content: content})
	response := &beaverv1.GetServerResponse{Server: stored.GetRevision(), Source: strings.ToValidUTF8(string(masked), "\uFFFD")}
	for _, attachment := range stored.GetFiles()[1:] {
		response.Attachments = append(response.Attachments, attachment.GetName())
	}
	return response, nil
}

// RemoveServer implements the admin API.
func (s *Service) RemoveServer(ctx context.Context, request *beaverv1.RemoveServerRequest) (*beaverv1.RemoveServerResponse, error) {
	outcome, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "rm", request.GetName(), ""),
		Kind:  &beaverv1.StoreCommand_RemoveServer{RemoveServer: request.GetName()},
	}, nil)
	return &beaverv1.RemoveServerResponse{RevokedTokens: outcome.RevokedTokens, Delivery: delivery}, err
}

// ListRevisions implements the admin API.
func (s *Service) ListRevisions(_ context.Context, request *beaverv1.ListRevisionsRequest) (*beaverv1.ListRevisionsResponse, error) {
	server, serverErr := s.Store.Server(request.GetName())
	history, err := s.Store.Revisions(request.GetName())
	if err := cmp.Or(serverErr, err); err != nil {
		return nil, s.failure(err)
	}
	response := &beaverv1.ListRevisionsResponse{Current: server.GetCurrent().GetRevision(), Canary: store.Canary(server).GetRevision()}
	for _, stored := range history {
		response.Revisions = append(response.Revisions, stored.GetRevision())
	}
	return response, nil
}

// Rollback implements the admin API. It reuses the stored policy, so it works
// even if this version would no longer compile the source.
func (s *Service) Rollback(ctx context.Context, request *beaverv1.RollbackRequest) (*beaverv1.RollbackResponse, error) {
	name := request.GetName()
	server, err := s.Store.Server(name)
	if err != nil {
		return nil, s.failure(err)
	}
	current := server.GetCurrent()
	target := cmp.Or(request.GetRevision(), current.GetReplaces())
	if request.GetRevision() == 0 && store.Canary(server) != nil {
		return nil, s.failure(store.ConflictError(name + " has a canary running; abort it, or name the revision to go back to"))
	}
	if target == 0 {
		return nil, s.failure(store.ConflictError(name + " has no earlier revision"))
	}
	diff, err := s.diffStored(name, current.GetRevision(), target)
	if err != nil {
		return nil, err
	}
	stored, err := s.Store.Revision(name, target)
	if err != nil {
		return nil, s.failure(err)
	}
	copied := stored.GetRevision()
	copied.Pushed, copied.PushedBy, copied.Note = timestamppb.Now(), access.From(ctx).Name, fmt.Sprintf("rollback to %d", target)
	outcome, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "rollback", name, fmt.Sprintf("to revision %d", target)),
		Kind:  &beaverv1.StoreCommand_AddRevision{AddRevision: &beaverv1.AddRevisionCommand{Revision: stored, IfCurrent: new(current.GetRevision())}},
	}, nil)
	return &beaverv1.RollbackResponse{Server: outcome.Revision, Unchanged: outcome.Unchanged, Delivery: delivery, Diff: diff}, err
}
