package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/diff"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// authority is all that a revision allows, and to whom.
type authority struct {
	policy    *beaverv1.Policy
	admission *beaverv1.Admission
}

// authorityOf reads a revision. Number 0 stands for a server that allows nothing.
func (s *Service) authorityOf(name string, number uint32) (authority, error) {
	a := authority{policy: new(beaverv1.Policy)}
	if number == 0 {
		return a, nil
	}
	stored, err := s.Store.Revision(name, number)
	if err != nil {
		return a, err
	}
	encoded, err := s.Vault.Read(stored.GetPolicy())
	a.admission = stored.GetRevision().GetAdmission()
	return a, cmp.Or(err, proto.Unmarshal(encoded, a.policy))
}

func compare(before, after authority) *beaverv1.AuthorityDiff {
	changes := diff.Compare(before.policy, after.policy)
	if was, is := describeAdmission(before.admission), describeAdmission(after.admission); was != is {
		change := diff.Change{Effect: diff.Narrows, Subject: "callers", Text: is + "; it was " + was}
		if admitsMore(before.admission, after.admission) {
			change.Effect = diff.Widens
		}
		changes = append(changes, change)
		slices.SortStableFunc(changes, func(a, b diff.Change) int { return cmp.Compare(a.Effect, b.Effect) })
	}
	return &beaverv1.AuthorityDiff{Text: strings.ToValidUTF8(strings.TrimSpace(changes.String()), "\uFFFD"), Widens: changes.Widens()}
}

// DiffRevisions implements the admin API.
func (s *Service) DiffRevisions(_ context.Context, request *beaverv1.DiffRevisionsRequest) (*beaverv1.DiffRevisionsResponse, error) {
	name := request.GetName()
	server, err := s.Store.Server(name)
	if err != nil {
		return nil, s.failure(err)
	}
	to, err := s.Store.Revision(name, cmp.Or(request.GetTo(), store.Head(server).GetRevision()))
	if err != nil {
		return nil, s.failure(err)
	}
	response := &beaverv1.DiffRevisionsResponse{From: cmp.Or(request.GetFrom(), to.GetRevision().GetReplaces()), To: to.GetRevision().GetRevision()}
	response.Diff, err = s.diffStored(name, response.GetFrom(), response.GetTo())
	return response, err
}

func (s *Service) diffStored(name string, from, to uint32) (*beaverv1.AuthorityDiff, error) {
	before, beforeErr := s.authorityOf(name, from)
	after, afterErr := s.authorityOf(name, to)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, s.failure(err)
	}
	return compare(before, after), nil
}
