package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	adminSubject = "user:admin"

	minLifetime     = time.Minute
	defaultLifetime = 30 * 24 * time.Hour
	maxLifetime     = 366 * 24 * time.Hour
)

// CreateToken implements the admin API.
func (s *Service) CreateToken(ctx context.Context, request *beaverv1.CreateTokenRequest) (*beaverv1.CreateTokenResponse, error) {
	lifetime := defaultLifetime
	if request.ExpiresIn != nil {
		lifetime = time.Duration(request.GetExpiresIn()) * time.Second
	}
	if lifetime < minLifetime || lifetime > maxLifetime {
		return nil, invalid("a token must last from a minute to a year, not %v", lifetime)
	}
	now := time.Now()
	stored := &beaverv1.StoredToken{Id: ledger.NewID(), Name: request.GetName(), Created: timestamppb.New(now), Expires: timestamppb.New(now.Add(lifetime))}
	kind, err := s.setSubject(stored, request.GetSubject())
	if err := cmp.Or(checkKnown(request), checkLabel("a token's name", request.GetName()), err); err != nil {
		return nil, err
	}
	secret := token.New(kind)
	hash := token.HashOf(secret)
	stored.SecretHash = hash[:]
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "token create", "", describeToken(stored)),
		Kind:  &beaverv1.StoreCommand_AddToken{AddToken: stored},
	}, nil)
	return &beaverv1.CreateTokenResponse{Id: stored.GetId(), Expires: stored.GetExpires(), Secret: secret, Delivery: delivery}, err
}

// setSubject reads a subject into a token, and returns the token's kind.
func (s *Service) setSubject(stored *beaverv1.StoredToken, subject string) (token.Kind, error) {
	form, name, _ := strings.Cut(subject, ":")
	id, err := s.parseOwner(name)
	switch {
	case form == "server":
		names := slices.Compact(slices.Sorted(strings.SplitSeq(name, ",")))
		stored.Subject = &beaverv1.StoredToken_Servers{Servers: &beaverv1.ServerNames{Names: names}}
		return token.Caller, nil
	case form == "agent":
		if s.Gateway().Agent(s.agentID(name)) == nil {
			return "", status.Errorf(codes.NotFound, "there is no agent %.200q", s.agentID(name))
		}
		stored.Subject = &beaverv1.StoredToken_Agent{Agent: s.agentID(name)}
		return token.Caller, nil
	case subject == adminSubject:
		stored.Subject = &beaverv1.StoredToken_Owner{Owner: string(owner.Deployment)}
		return token.Admin, nil
	case err == nil && (form == "user" && id.IsUser() || form == "org" && !id.IsUser() && id != owner.Deployment):
		stored.Subject = &beaverv1.StoredToken_Owner{Owner: string(id)}
		return token.Owner, s.checkDeclared(id)
	}
	return "", invalid("%.80q is not a subject; write server:NAME, agent:ID, org:ORG, user:ORG/@USER or %s", subject, adminSubject)
}

func subjectOf(stored *beaverv1.StoredToken) string {
	switch id := owner.ID(stored.GetOwner()); {
	case stored.GetAgent() != "":
		return "agent:" + stored.GetAgent()
	case id == "":
		return "server:" + strings.Join(stored.GetServers().GetNames(), ",")
	case id == owner.Deployment:
		return adminSubject
	case id.IsUser():
		return "user:" + string(id)
	default:
		return "org:" + string(id)
	}
}

func describeToken(stored *beaverv1.StoredToken) string {
	return access.TokenName(stored) + " for " + subjectOf(stored)
}

// ListTokens implements the admin API.
func (s *Service) ListTokens(context.Context, *beaverv1.ListTokensRequest) (*beaverv1.ListTokensResponse, error) {
	tokens, err := s.Store.Tokens()
	if err != nil {
		return nil, s.failure(err)
	}
	response := new(beaverv1.ListTokensResponse)
	for _, stored := range tokens {
		response.Tokens = append(response.Tokens, &beaverv1.Token{
			Id: stored.GetId(), Name: stored.GetName(), Subject: subjectOf(stored), Created: stored.GetCreated(), Expires: stored.GetExpires(),
		})
	}
	slices.SortStableFunc(response.Tokens, func(a, b *beaverv1.Token) int {
		return a.GetCreated().AsTime().Compare(b.GetCreated().AsTime())
	})
	return response, nil
}

// RevokeToken implements the admin API.
func (s *Service) RevokeToken(ctx context.Context, request *beaverv1.RevokeTokenRequest) (*beaverv1.RevokeTokenResponse, error) {
	stored, err := s.Store.Token(request.GetId())
	if err != nil {
		return nil, s.failure(err)
	}
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "token revoke", "", describeToken(stored)),
		Kind:  &beaverv1.StoreCommand_RemoveToken{RemoveToken: request.GetId()},
	}, nil)
	return &beaverv1.RevokeTokenResponse{Delivery: delivery}, err
}
