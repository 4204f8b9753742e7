package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// attempt is a sign-in under way.
type attempt struct {
	key
	to     Account
	issuer issuer
	config oauth2.Config
	// grant lacks only its tokens.
	grant *beaverv1.StoredGrant

	state, verifier string
	link            *beaverv1.Authorization
	// life has the HTTP client, and ends when the link does.
	life   context.Context
	cancel context.CancelFunc
}

func (s *Service) attemptOf(k key) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.attempts[k]; a != nil && a.life.Err() == nil {
		return a
	}
	return nil
}

// SigningIn reports whether the owner has a link that is still good.
func (s *Service) SigningIn(of owner.ID, to Account) bool {
	return s.attemptOf(key{of, to.Secret}) != nil
}

// Cancel makes the owner's link useless, and reports whether there was one.
func (s *Service) Cancel(of owner.ID, to Account) bool {
	a := s.attemptOf(key{of, to.Secret})
	if a != nil {
		a.cancel()
	}
	return a != nil
}

// Start returns where the owner signs in. While most of a link's time is left, it is that link again.
func (s *Service) Start(ctx context.Context, of owner.ID, to Account) (*beaverv1.Authorization, error) {
	k := key{of, to.Secret}
	link, err, _ := s.starting.Do(k.String(), func() (any, error) {
		if a := s.attemptOf(k); a != nil {
			if deadline, _ := a.life.Deadline(); time.Until(deadline) > linkLifetime/2 && proto.Equal(a.to.provider, to.provider) {
				return a.link, nil
			}
			a.cancel()
		}
		a := &attempt{key: k, to: to, state: rand.Text(), verifier: oauth2.GenerateVerifier()}
		a.life, a.cancel = context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, s.client(to.added)), linkLifetime)
		s.remember(a)
		err := s.prepare(ctx, a)
		if err == nil {
			err = s.invite(ctx, a)
		}
		if err != nil {
			a.cancel()
		}
		return a.link, err
	})
	return link.(*beaverv1.Authorization), err
}

func (s *Service) remember(a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts[a.key] = a
	context.AfterFunc(a.life, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.byState, a.state); s.attempts[a.key] == a {
			delete(s.attempts, a.key)
		}
	})
}

// prepare finds the issuer, and a client to be.
func (s *Service) prepare(ctx context.Context, a *attempt) error {
	p, client, redirect := a.to.provider, s.client(a.to.added), s.BaseURL+CallbackPath+a.to.callback
	found, protected, err := discover(ctx, client, p)
	if err != nil {
		return err
	}
	a.issuer, a.grant = found, &beaverv1.StoredGrant{TokenEndpoint: found.Token, Resource: protected.Resource, BasicAuth: p.GetBasicAuth()}
	if p.GetClientId() == nil {
		err = register(ctx, client, found, redirect, p.GetDeviceFlow(), a.grant)
	} else if a.grant.ClientId, err = s.fill(ctx, p.GetClientId()); err == nil {
		a.grant.ClientSecret, err = s.fill(ctx, p.GetClientSecret())
	}
	if err == nil && p.GetClientSecret() != nil && p.GetIssuer() == "" {
		err = s.holdToFirstIssuer(configuredClient{a.to.callback, p.GetResource(), a.grant.GetClientId()}, found.Issuer)
	}
	if a.to.added && p.GetClientSecret() != nil && !slices.Contains(found.AuthMethods, "client_secret_post") {
		a.grant.BasicAuth = true
	}
	scopes := p.GetScopes()
	if scopes == nil {
		if scopes = protected.Scopes; scopes != nil && slices.Contains(found.Scopes, "offline_access") && !slices.Contains(scopes, "offline_access") {
			scopes = append(scopes, "offline_access")
		}
	}
	a.config = oauth2.Config{
		ClientID: a.grant.GetClientId(), ClientSecret: a.grant.GetClientSecret(), Scopes: scopes, RedirectURL: redirect,
		Endpoint: oauth2.Endpoint{AuthURL: found.Authorization, DeviceAuthURL: found.Device, TokenURL: found.Token, AuthStyle: authStyle(a.grant)},
	}
	return err
}

// configuredClient is one whose issuer only its resource names.
type configuredClient struct{ account, resource, id string }

// holdToFirstIssuer keeps a server from having a client's secret sent elsewhere, by naming another issuer.
func (s *Service) holdToFirstIssuer(client configuredClient, issuer string) error {
	if first, _ := s.firstIssuers.LoadOrStore(client, issuer); first != issuer {
		return fmt.Errorf("the server now names the issuer %.200q, and the client's secret is for %.200q; set `issuer` to the right one", issuer, first)
	}
	return nil
}

// options adds the resource, which every request names (RFC 8707).
func (a *attempt) options(others ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if a.grant.GetResource() == "" {
		return others
	}
	return append(others, oauth2.SetAuthURLParam("resource", a.grant.GetResource()))
}

// invite makes the attempt's link.
func (s *Service) invite(ctx context.Context, a *attempt) error {
	var extras []oauth2.AuthCodeOption
	for _, parameter := range a.to.provider.GetParameters() {
		extras = append(extras, oauth2.SetAuthURLParam(parameter.GetName(), parameter.GetValue()))
	}
	if !a.to.provider.GetDeviceFlow() {
		a.link = &beaverv1.Authorization{Url: a.config.AuthCodeURL(a.state, a.options(append(extras, oauth2.S256ChallengeOption(a.verifier))...)...)}
		s.mu.Lock()
		s.byState[a.state] = a
		s.mu.Unlock()
		return guard{s, a.to.added}.checkLink(ctx, a.issuer.Authorization)
	}
	device, err := a.authorizeDevice(s.client(a.to.added), extras)
	if err != nil {
		return explain(err, a.config.ClientSecret)
	}
	a.link = &beaverv1.Authorization{Url: cmp.Or(device.VerificationURIComplete, device.VerificationURI), Code: &device.UserCode}
	go func() {
		token, err := a.awaitDevice(device)
		if err := s.finish(a, token, err); err != nil {
			s.ledger.Log.Warn("a sign-in did not finish", "owner", a.owner, "provider", a.to.Name, "reason", err.Error())
		}
	}()
	return guard{s, a.to.added}.checkLink(ctx, a.link.GetUrl())
}

// finish stores what the issuer gave.
func (s *Service) finish(a *attempt, token *oauth2.Token, err error) error {
	defer a.cancel()
	if err != nil {
		return explain(err, a.config.ClientSecret, a.verifier)
	}
	if _, exists := s.Find(a.owner, a.account); !exists || a.life.Err() != nil {
		return errors.New("it was called off")
	}
	return s.keep(a.key, a.grant, token, &beaverv1.StoreCommand{
		Audit: ledger.Audit(string(a.owner), "connect", "", fmt.Sprintf("%s of %s", a.to.Name, a.owner)),
		Kind: &beaverv1.StoreCommand_PutSecret{PutSecret: &beaverv1.Secret{
			Owner: string(a.owner), Name: a.account, Purpose: agent.Grant, Updated: timestamppb.Now(),
		}},
	})
}
