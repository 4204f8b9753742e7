package admin

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// coveredOwner gives one answer for every owner that is not the caller's to see.
func (s *Service) coveredOwner(ctx context.Context, text string) (owner.ID, error) {
	principal := access.From(ctx)
	if text == "" && principal.Kind == token.Owner {
		return principal.Owner, nil
	}
	id, err := s.parseOwner(cmp.Or(text, s.Gateway().OwnOrg()))
	if err != nil {
		return "", invalid("%v", err)
	}
	if !principal.Covers(id) {
		return "", status.Errorf(codes.NotFound, "this token sees no owner %q", id)
	}
	return id, nil
}

// parseOwner adds the deployment's org to a user that leaves it off.
func (s *Service) parseOwner(text string) (owner.ID, error) {
	if strings.HasPrefix(text, "@") {
		text = s.Gateway().OwnOrg() + "/" + text
	}
	return owner.Parse(text)
}

// secretOwner is coveredOwner, except that an admin who names nobody means the deployment.
func (s *Service) secretOwner(ctx context.Context, text string) (owner.ID, error) {
	if text == "" && access.From(ctx).Kind == token.Admin {
		return owner.Deployment, nil
	}
	return s.coveredOwner(ctx, text)
}

// checkDeclared keeps a misspelt org from being given anything.
func (s *Service) checkDeclared(of owner.ID) error {
	if !s.Gateway().Declares(of) {
		return invalid("`orgs` in config.yaml does not declare %.80q", agent.OrgOf(of))
	}
	return nil
}

// actingOwner is coveredOwner for what only an org or a user can have.
func (s *Service) actingOwner(ctx context.Context, text string) (owner.ID, error) {
	id, err := s.coveredOwner(ctx, text)
	if id == owner.Deployment {
		return "", invalid("the deployment has no accounts, and its servers are in config.yaml; name an org or a user")
	}
	return id, cmp.Or(err, s.checkDeclared(id))
}

// deliveryFor keeps the fleet's make-up from those who do not run it.
func deliveryFor(ctx context.Context, delivery *beaverv1.Delivery) *beaverv1.Delivery {
	if !access.From(ctx).Covers(owner.Deployment) {
		return nil
	}
	return delivery
}

// agentID adds the deployment's org to a name that leaves it off.
func (s *Service) agentID(name string) string {
	if strings.HasPrefix(name, "@") || !strings.Contains(name, "/") {
		return s.Gateway().OwnOrg() + "/" + name
	}
	return name
}

// coveredAgent returns an id that the caller covers, whether or not it is still defined.
func (s *Service) coveredAgent(ctx context.Context, name string) (string, error) {
	id := s.agentID(name)
	_, err := s.coveredOwner(ctx, cmp.Or(string(agent.OwnerOf(id)), "/"))
	return id, cmp.Or(err, checkLabel("an agent's id", id))
}

func (s *Service) definedAgent(ctx context.Context, name string) (*beaverv1.Agent, error) {
	id, err := s.coveredAgent(ctx, name)
	if definition := s.Gateway().Agent(id); err != nil || definition != nil {
		return definition, err
	}
	return nil, status.Errorf(codes.NotFound, "there is no agent %q", id)
}

// directory is the gateway with the pushed servers in it. It also returns their tools.
func (s *Service) directory() (*agent.Directory, map[string][]string, error) {
	directory, tools := s.Gateway().Directory, map[string][]string{}
	servers, err := s.Store.Servers()
	if err != nil {
		return nil, nil, s.failure(err)
	}
	for _, server := range servers {
		name := server.GetCurrent().GetName()
		directory.Pushed, tools[name] = append(directory.Pushed, agent.NewPushed(name)), server.GetCurrent().GetTools()
	}
	return &directory, tools, nil
}
