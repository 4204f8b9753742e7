// Package oauth obtains access tokens, and keeps them fresh.
package oauth

import (
	"context"
	"sync"
	"time"
)

const (
	mintTimeout = 15 * time.Second
	// maxLead is how long before expiry a token is renewed. A short-lived one is
	// renewed when three quarters of its life have passed.
	maxLead = time.Minute
	// retryPause keeps a failing issuer from being asked on every call.
	retryPause = time.Second
)

// Token is an access token.
type Token struct {
	Text string
	// Expires is zero when the issuer did not say.
	Expires time.Time
}

// Mint obtains a token to replace the one given, which is empty at first.
type Mint func(ctx context.Context, replaces string) (Token, error)

// Keeper holds one client's token. It mints one at a time, and apart from any
// call, so that a caller who gives up harms nobody else.
type Keeper struct {
	mint Mint

	mu      sync.Mutex
	token   Token
	renewAt time.Time
	// latest is the mint under way, or else the last one.
	latest *attempt
}

type attempt struct {
	// done closes once the fields below it are final.
	done  chan struct{}
	ended time.Time
	token Token
	err   error
}

// NewKeeper returns a Keeper that has minted nothing yet.
func NewKeeper(mint Mint) *Keeper { return &Keeper{mint: mint} }

// Token returns a current token. rejected, if not empty, is one that an upstream
// turned down: many calls that report the same one cause a single mint.
func (k *Keeper) Token(ctx context.Context, rejected string) (Token, error) {
	token, pending := k.current(rejected)
	if pending == nil {
		return token, nil
	}
	select {
	case <-pending.done:
		return pending.token, pending.err
	case <-ctx.Done():
		return Token{}, ctx.Err()
	}
}

// current returns a usable token, or else the attempt to wait for.
func (k *Keeper) current(rejected string) (Token, *attempt) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	lasting := k.token.Expires.IsZero()
	usable := k.token.Text != "" && k.token.Text != rejected && (lasting || now.Before(k.token.Expires))
	if usable && (lasting || now.Before(k.renewAt)) {
		return k.token, nil
	}
	if last := k.latest; last == nil || !last.ended.IsZero() && (last.err == nil || now.Sub(last.ended) >= retryPause) {
		k.latest = &attempt{done: make(chan struct{})}
		go k.run(k.latest, k.token.Text)
	}
	if usable {
		return k.token, nil
	}
	return Token{}, k.latest
}

func (k *Keeper) run(a *attempt, replaces string) {
	ctx, cancel := context.WithTimeout(context.Background(), mintTimeout)
	defer cancel()
	token, err := k.mint(ctx, replaces)

	k.mu.Lock()
	defer k.mu.Unlock()
	a.ended, a.token, a.err = time.Now(), token, err
	if err == nil {
		k.token, k.renewAt = token, token.Expires.Add(-min(token.Expires.Sub(a.ended)/4, maxLead))
	}
	close(a.done)
}
