package admin

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Push implements the admin API.
func (s *Service) Push(ctx context.Context, request *beaverv1.PushRequest) (*beaverv1.PushResponse, error) {
	revision, err := describePush(ctx, request)
	if err != nil {
		return nil, err
	}
	compiled, err := compile.Sources(request.GetSources(), s.Compile)
	if err != nil {
		return nil, invalid("%.4000s", err) // gRPC carries this in a header, and proxies bound those.
	}
	revision.Name = cmp.Or(request.GetName(), compiled.Name)
	if err := checkServerName(revision.GetName()); err != nil {
		return nil, err
	}
	for _, tool := range compiled.Policy.GetTools() {
		revision.Tools = append(revision.Tools, tool.GetName())
	}
	name, reads := revision.GetName(), secretsRead(compiled.Policy)
	command := &beaverv1.AddRevisionCommand{
		ServerId:      ledger.NewID(),
		Revision:      &beaverv1.StoredRevision{Revision: revision, Secrets: reads.onWorkers},
		IfRevision:    request.IfRevision,
		CanaryPercent: request.GetCanaryPercent(),
	}
	response := &beaverv1.PushResponse{Server: revision, Warnings: compiled.Warnings, Notes: s.missingSecrets(reads)}
	if response.Diff, err = s.review(command, compiled.Policy, request.GetNoWiden()); err != nil || request.GetDryRun() {
		return response, err
	}

	values, err := s.attach(command.GetRevision(), request.GetSources(), compiled.Policy)
	if err != nil {
		return nil, s.failure(err)
	}
	outcome, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "push", name, describeAdmission(revision.GetAdmission())+canaryDetail(command.GetCanaryPercent())),
		Kind:  &beaverv1.StoreCommand_AddRevision{AddRevision: command},
	}, values)
	if err != nil {
		return nil, err
	}
	response.Server, response.Unchanged, response.Delivery = outcome.Revision, outcome.Unchanged, delivery
	if command.GetCanaryPercent() > 0 && store.Canary(outcome.Server) != nil {
		// The other workers may still reject the current revision, which is not this push's fault.
		delivery.Rejected = slices.DeleteFunc(delivery.Rejected, func(r *beaverv1.Rejection) bool { return r.GetRevision() == outcome.Revision.GetReplaces() })
		now, _ := s.Store.Server(name) // A rejection has ended it by now.
		response.Rollout = cmp.Or(now, outcome.Server).GetRollout()
		if len(s.Hub.Workers()) < 2 {
			response.Notes = append(response.Notes, "with fewer than two workers, the canary takes every call and has nothing to be compared with")
		}
	} else if command.GetCanaryPercent() > 0 {
		response.Notes = append(response.Notes, "no canary was started, since there is no other revision to compare this one with")
	}
	return response, nil
}

// describePush checks a request, and returns its revision so far.
func describePush(ctx context.Context, request *beaverv1.PushRequest) (*beaverv1.Revision, error) {
	spec, admission := request.GetSources().GetEntry().GetName(), cmp.Or(request.GetAdmission(), new(beaverv1.Admission))
	if request.GetCanaryPercent() > 99 {
		return nil, invalid("a canary's share is from 1%% to 99%%")
	}
	revision := &beaverv1.Revision{Spec: spec, Admission: admission, Pushed: timestamppb.Now(), PushedBy: access.From(ctx).Name}
	return revision, cmp.Or(checkKnown(request), checkLabel("the entry file's name", spec), checkAdmission(admission))
}

// review compares a push with the current revision, and refuses it if it must.
func (s *Service) review(command *beaverv1.AddRevisionCommand, policy *beaverv1.Policy, noWiden bool) (*beaverv1.AuthorityDiff, error) {
	revision := command.GetRevision().GetRevision()
	server, err := s.Store.Server(revision.GetName())
	if _, isNew := errors.AsType[store.NotFoundError](err); err != nil && !isNew {
		return nil, s.failure(err)
	}
	current, err := s.authorityOf(revision.GetName(), server.GetCurrent().GetRevision())
	if err := cmp.Or(err, store.CheckPush(server, command)); err != nil {
		return nil, s.failure(err)
	}
	diff := compare(current, authority{policy, revision.GetAdmission()})
	if noWiden && diff.GetWidens() {
		return nil, status.Errorf(codes.FailedPrecondition, "the push was refused, since it widens what %s allows:\n%.4000s", revision.GetName(), diff.GetText())
	}
	if noWiden { // What was compared must be what is replaced.
		command.IfCurrent = new(server.GetCurrent().GetRevision())
	}
	return diff, nil
}

// attach names a revision's policy and files by their content, and returns them by those labels.
func (s *Service) attach(revision *beaverv1.StoredRevision, sources *beaverv1.Sources, policy *beaverv1.Policy) (map[string][]byte, error) {
	values := map[string][]byte{}
	add := func(content []byte) string {
		label := store.ServerLabel(revision.GetRevision().GetName(), hex.EncodeToString(s.Vault.Fingerprint("content", content)))
		values[label] = content
		return label
	}
	for _, file := range slices.Concat([]*beaverv1.File{sources.GetEntry()}, sources.GetAttachments()) {
		revision.Files = append(revision.Files, &beaverv1.StoredFile{Name: file.GetName(), Label: add(file.GetContent())})
	}
	encoded, err := ir.Encode(policy)
	revision.Policy = add(encoded)
	return values, err
}

func canaryDetail(percent uint32) string {
	if percent == 0 {
		return ""
	}
	return fmt.Sprintf("; canary on %d%% of workers", percent)
}
