package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

const (
	// keysLifetime is how soon a key that the issuer withdraws stops working.
	keysLifetime = 5 * time.Minute
	// fetchPause keeps tokens with unknown keys from flooding the issuer.
	fetchPause = 2 * time.Second

	fetchTimeout = 10 * time.Second
)

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// keysFor returns the keys that may have signed a token, fetching them if it names a new one.
func (i *Issuer) keysFor(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	matching := func() []jose.JSONWebKey {
		return slices.DeleteFunc(slices.Clone(i.keys), func(key jose.JSONWebKey) bool { return id != "" && key.KeyID != id })
	}
	if len(matching()) == 0 {
		i.refresh(time.Now(), fetchPause)
		i.awaitFetch(ctx)
	}
	if i.keys == nil {
		return nil, ErrNoKeys
	}
	return matching(), nil
}

// awaitFetch gives up the lock until no fetch is under way.
func (i *Issuer) awaitFetch(ctx context.Context) {
	if fetching := i.fetching; fetching != nil {
		i.mu.Unlock()
		defer i.mu.Lock()
		select {
		case <-fetching:
		case <-ctx.Done():
		}
	}
}

// refresh starts a fetch, unless one is younger than age. The caller holds the
// lock. While the issuer is down, the keys last seen go on working.
func (i *Issuer) refresh(now time.Time, age time.Duration) {
	if i.fetching != nil || now.Sub(i.fetched) < age {
		return
	}
	i.overdue = now.Sub(i.fetched) > 2*keysLifetime
	i.fetched, i.fetching = now, make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()
		keys, err := fetchKeys(ctx, i.url)

		i.mu.Lock()
		defer i.mu.Unlock()
		if err != nil {
			i.log.Error("an issuer's keys cannot be fetched", "issuer", i.url, "reason", err.Error())
		} else {
			i.keys = keys
			clear(i.remembered)
		}
		close(i.fetching)
		i.fetching, i.fetches, i.overdue = nil, i.fetches+1, false
	}()
}

func fetchKeys(ctx context.Context, issuer string) ([]jose.JSONWebKey, error) {
	location, err := discoverKeys(ctx, issuer)
	if err != nil {
		return nil, err
	}
	var set struct{ Keys []json.RawMessage }
	if err := getJSON(ctx, location, &set); err != nil {
		return nil, err
	}
	keys := []jose.JSONWebKey{}
	for _, encoded := range set.Keys { // One key of a kind that we do not know spoils no other.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// discoverKeys tries OpenID Connect's metadata, then RFC 8414's.
func discoverKeys(ctx context.Context, issuer string) (location string, err error) {
	base, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil {
		return "", err
	}
	var metadata struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	if openID := getJSON(ctx, base.String()+"/.well-known/openid-configuration", &metadata); openID != nil {
		if plain := getJSON(ctx, base.Scheme+"://"+base.Host+"/.well-known/oauth-authorization-server"+base.EscapedPath(), &metadata); plain != nil {
			return "", errors.Join(openID, plain)
		}
	}
	if !sameIssuer(metadata.Issuer, issuer) {
		return "", fmt.Errorf("its metadata is that of %.200q, not of %q", metadata.Issuer, issuer)
	}
	return metadata.Keys, nil
}

func getJSON[T any](ctx context.Context, location string, into *T) error {
	if err := token.CheckIssuerURL(location); err != nil {
		return fmt.Errorf("a location that it names %w", err)
	}
	if err := oauth.FetchDocument(ctx, client, location, into); err != nil {
		return fmt.Errorf("%s: %w", location, err)
	}
	return nil
}
