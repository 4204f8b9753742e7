// Package signin checks the JWT access tokens of an OpenID Connect or OAuth issuer.
package signin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

const (
	// clockSkew is how far ahead an issuer's clock may be. Expiry gets no allowance.
	clockSkew = time.Minute
	// maxRemembered bounds the tokens whose signatures need no second check.
	maxRemembered = 10_000
)

// Those with a shared secret are left out: a public key would pass for one.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// ErrNoKeys means that a token could not be checked, through no fault of its own.
var ErrNoKeys = errors.New("the issuer's keys cannot be fetched; the worker's log has the cause")

// Identity is what a valid token says.
type Identity struct {
	// Caller names the subject for logs and the audit.
	Caller            string
	Audiences, Scopes []string
	expires           time.Time
}

// Issuer is safe for concurrent use.
type Issuer struct {
	url string
	log *slog.Logger

	mu       sync.Mutex
	keys     []jose.JSONWebKey
	fetched  time.Time     // when the last fetch began
	fetching chan struct{} // closes when it ends
	fetches  int           // how many have ended
	// overdue is set during a fetch that follows an idle spell, in which keys may have been withdrawn.
	overdue    bool
	remembered map[token.Hash]*Identity
}

// NewIssuer opens no connection.
func NewIssuer(url string, log *slog.Logger) *Issuer {
	return &Issuer{url: url, log: log, remembered: map[token.Hash]*Identity{}}
}

// Verify checks a token's signature, issuer and times. Its error is fit for the caller.
func (i *Issuer) Verify(ctx context.Context, bearer string, hash token.Hash) (*Identity, error) {
	now := time.Now()
	i.mu.Lock()
	i.refresh(now, keysLifetime)
	if i.overdue {
		i.awaitFetch(ctx)
	}
	identity, fetches, overdue := i.remembered[hash], i.fetches, i.overdue
	i.mu.Unlock()
	if overdue {
		return nil, ErrNoKeys
	}

	if identity == nil {
		var err error
		if identity, err = i.check(ctx, bearer, now); err != nil {
			return nil, err
		}
		i.mu.Lock()
		if len(i.remembered) >= maxRemembered {
			clear(i.remembered)
		}
		if i.fetches == fetches { // Or its key may have been withdrawn meanwhile.
			i.remembered[hash] = identity
		}
		i.mu.Unlock()
	}
	if !now.Before(identity.expires) {
		return nil, errors.New("the token has expired")
	}
	return identity, nil
}

type claims struct {
	jwt.Claims
	// Issuers spell the scopes either way, and as a string or as a list.
	Scope    *jwt.Audience `json:"scope"`
	Scp      *jwt.Audience `json:"scp"`
	ClientID string        `json:"client_id"`
	// Confirmation names a key that the token's sender must prove that it holds (RFC 7800).
	Confirmation *struct{} `json:"cnf"`
}

func (i *Issuer) check(ctx context.Context, bearer string, now time.Time) (*Identity, error) {
	parsed, err := jwt.ParseSigned(bearer, algorithms)
	if err != nil {
		return nil, errors.New("the token is neither a caller token nor a signed JWT")
	}
	keys, err := i.keysFor(ctx, parsed.Headers[0].KeyID)
	if err != nil {
		return nil, err
	}
	var c claims
	signed := slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool {
		return (key.Algorithm == "" || key.Algorithm == parsed.Headers[0].Algorithm) && parsed.Claims(key.Key, &c) == nil
	})
	if c.Subject == "" {
		c.Subject = c.ClientID
	}
	switch {
	case !signed || !sameIssuer(c.Issuer, i.url):
		return nil, fmt.Errorf("the token is not signed by %s", i.url)
	case c.Expiry == nil || c.Subject == "":
		return nil, errors.New("the token has no expiry, or no subject")
	case c.Confirmation != nil:
		return nil, errors.New("the token is bound to a key, and only bearer tokens are taken here")
	case c.NotBefore.Time().After(now.Add(clockSkew)):
		return nil, errors.New("the token is not valid yet")
	}
	return &Identity{
		Caller:    "oidc:" + strings.ToValidUTF8(c.Subject, "\uFFFD"),
		Audiences: c.Audience,
		Scopes:    append(wordsOf(c.Scope), wordsOf(c.Scp)...),
		expires:   c.Expiry.Time(),
	}, nil
}

func wordsOf(claim *jwt.Audience) []string {
	if claim == nil {
		return nil
	}
	return strings.Fields(strings.Join(*claim, " "))
}

// sameIssuer forgives only a final slash straight after the host.
func sameIssuer(a, b string) bool {
	return a == b || (a == b+"/" || b == a+"/") && strings.Count(a+b, "/") == 5
}
