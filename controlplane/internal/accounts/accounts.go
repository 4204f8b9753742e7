// Package accounts signs owners in to OAuth providers, and keeps their tokens
// fresh for the whole fleet.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	issuerTimeout = 12 * time.Second
	linkLifetime  = 15 * time.Minute
)

// Service is safe for concurrent use.
type Service struct {
	// BaseURL is where browsers reach the control plane. Set it before serving.
	BaseURL string

	ledger        *ledger.Ledger
	open, guarded *http.Transport

	starting, refreshing singleflight.Group
	// firstIssuers holds the issuer that was first found for each configuredClient.
	firstIssuers sync.Map

	// Sign-ins under way are not stored, so a restart ends their links.
	mu       sync.Mutex
	attempts map[key]*attempt
	byState  map[string]*attempt
}

// key names one owner's account.
type key struct {
	owner   owner.ID
	account string
}

func (k key) String() string { return string(k.owner) + " " + k.account }

// New opens no connection.
func New(book *ledger.Ledger) *Service {
	open := rest.NewTransport()
	return &Service{ledger: book, open: open, guarded: netguard.Transport(open), attempts: map[key]*attempt{}, byState: map[string]*attempt{}}
}

// Close ends the sign-ins that are under way.
func (s *Service) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.attempts {
		a.cancel()
	}
	s.open.CloseIdleConnections()
	s.guarded.CloseIdleConnections()
}

// Account is something that an owner can sign in to.
type Account struct {
	// Name is the one that owners use, and Secret is that of its grant in the vault.
	Name, Secret string

	provider *beaverv1.Provider
	// callback ends its redirect URI. No two share one, so an issuer cannot pass
	// off another's answer as its own.
	callback string
	// added is set where an owner chose its URLs, and not the operator.
	added bool
}

// Of returns an owner's accounts: the providers, then the servers with their own sign-in.
func (s *Service) Of(of owner.ID) (all []Account) {
	gateway := s.ledger.Gateway()
	for _, provider := range gateway.GetProviders() {
		all = append(all, Account{Name: provider.GetName(), Secret: provider.GetName(), provider: provider, callback: provider.GetName()})
	}
	for _, server := range gateway.AddedFor(of) {
		if server.GetSignIn() == nil {
			continue
		}
		a := Account{server.GetName(), agent.OwnAccount(server), server.GetSignIn(), server.GetOwner() + "/" + server.GetName(), true}
		for slices.ContainsFunc(all, func(other Account) bool { return other.Name == a.Name }) {
			a.Name = "server." + a.Name
		}
		all = append(all, a)
	}
	return all
}

// Find returns the owner's account that has the name, or whose grant does.
func (s *Service) Find(of owner.ID, name string) (Account, bool) {
	for _, account := range s.Of(of) {
		if account.Name == name || account.Secret == name {
			return account, true
		}
	}
	return Account{}, false
}

// Connected reports whether the owner holds a credential for an account, signed in or stored.
func (s *Service) Connected(of owner.ID, account string) (bool, error) {
	held, _, err := s.ledger.Store.Secret(of, account)
	return slices.Contains(agent.AccountPurposes(false), held.GetPurpose()), err
}

// client follows no redirect, and bounds what it reads.
func (s *Service) client(added bool) *http.Client {
	return &http.Client{
		Transport: guard{s, added}, Timeout: issuerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// guard keeps the URLs that an added server leads to at public addresses.
type guard struct {
	*Service
	added bool
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case g.exempts(request.URL.String()):
		return g.open.RoundTrip(request)
	case request.URL.Scheme != "https" || request.URL.User != nil:
		return nil, errors.New("it is not a plain https URL")
	}
	return g.guarded.RoundTrip(request)
}

func (g guard) exempts(address string) bool {
	gateway := g.ledger.Gateway()
	return !g.added || gateway.GetAllowPrivateUrls() || slices.ContainsFunc(gateway.GetProviders(), func(p *beaverv1.Provider) bool {
		return agent.SameOrigin(address, p.GetIssuer()) || agent.SameOrigin(address, p.GetTokenEndpoint()) || agent.SameOrigin(address, p.GetAuthorizationEndpoint())
	})
}

// checkLink checks a URL that a person will be told to open.
func (g guard) checkLink(ctx context.Context, link string) error {
	_, err := mcpclient.ParseURL(link)
	if err == nil && !g.exempts(link) {
		err = netguard.CheckURL(ctx, net.DefaultResolver, link)
	}
	if err != nil {
		return fmt.Errorf("the issuer's sign-in page cannot be used: %w", err)
	}
	return nil
}

// fill reads a provider's client id or secret.
func (s *Service) fill(ctx context.Context, template *beaverv1.Template) (string, error) {
	return secret.Providers{Vault: s.ledger.Reference}.Fill(ctx, template, nil)
}

// explain keeps the secrets that were sent out of what an issuer said.
func explain(err error, sent ...string) error {
	var secrets secret.Set
	secrets.AddForErrors(sent...)
	return errors.New(secrets.MaskError(oauth.Explain(err), 300))
}
