// Package access decides who may make each call to the control plane.
package access

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// minSecretBytes keeps a token file that an operator wrote from being guessable.
const minSecretBytes = 20

// Principal is the holder of a token.
type Principal struct {
	Kind token.Kind
	// Name is how the audit knows it.
	Name string
	// Owner is set for an owner's token.
	Owner owner.ID
	// expires is zero for the tokens in files.
	expires time.Time
}

// Covers reports whether the principal may manage what an owner has.
func (p Principal) Covers(id owner.ID) bool {
	return p.Kind == token.Admin || p.Kind == token.Owner && p.Owner == id
}

type principalKey struct{}

// From returns who is making the call that ctx belongs to.
func From(ctx context.Context) Principal {
	principal, _ := ctx.Value(principalKey{}).(Principal)
	return principal
}

// With returns the context of a call that the principal makes.
func With(ctx context.Context, principal Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, principal)
}

// Gate knows the tokens that open the control plane, by their hashes.
type Gate struct {
	// WorkerToken is the hash of the one token that workers share.
	WorkerToken token.Hash

	mu         sync.RWMutex
	principals map[token.Hash]Principal
	stored     map[string]token.Hash // by id
}

// OpenGate reads the token files, and writes any that is missing. So to replace
// a token, delete its file and restart.
func OpenGate(dir string) (*Gate, error) {
	g := &Gate{principals: map[token.Hash]Principal{}, stored: map[string]token.Hash{}}
	for kind, file := range map[token.Kind]string{token.Admin: datadir.AdminToken, token.Worker: datadir.WorkerToken} {
		path := filepath.Join(dir, file)
		content, err := datadir.ReadOrCreate(path, func() ([]byte, error) { return []byte(token.New(kind) + "\n"), nil })
		if err != nil {
			return nil, err
		}
		secret := token.FromFile(content)
		if len(secret) < minSecretBytes {
			return nil, fmt.Errorf("%s holds fewer than %d characters; delete it to get a new token", path, minSecretBytes)
		}
		hash := token.HashOf(secret)
		if _, taken := g.principals[hash]; taken {
			return nil, fmt.Errorf("%s and %s hold the same token; delete one to get a new one", datadir.AdminToken, datadir.WorkerToken)
		}
		if g.principals[hash] = (Principal{Kind: kind, Name: string(kind)}); kind == token.Worker {
			g.WorkerToken = hash
		}
	}
	return g, nil
}

// TokenName is how logs and the audit know a stored token.
func TokenName(stored *beaverv1.StoredToken) string { return stored.GetName() + "/" + stored.GetId() }

// Set replaces what the gate knows of a stored token, which is nil once revoked.
func (g *Gate) Set(id string, stored *beaverv1.StoredToken) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.principals, g.stored[id])
	delete(g.stored, id)
	if stored.GetOwner() == "" {
		return
	}
	principal := Principal{Kind: token.Owner, Name: TokenName(stored), Owner: owner.ID(stored.GetOwner()), expires: stored.GetExpires().AsTime()}
	if principal.Owner == owner.Deployment {
		principal.Kind = token.Admin
	}
	hash := token.Hash(stored.GetSecretHash())
	g.principals[hash], g.stored[id] = principal, hash
}

// Authenticate checks a request's Authorization headers, and fails with a gRPC status.
func (g *Gate) Authenticate(authorization []string) (Principal, error) {
	secret, given := token.FromAuthorization(strings.Join(authorization, ","))
	g.mu.RLock()
	principal, known := g.principals[token.HashOf(secret)]
	g.mu.RUnlock()
	reason := "that is not one of this control plane's tokens, or it is revoked"
	switch claimed, _ := token.KindOf(secret); {
	case !given:
		reason = `this needs a token, sent as "Authorization: Bearer TOKEN"`
	case known && (principal.expires.IsZero() || time.Now().Before(principal.expires)):
		return principal, nil
	case known:
		reason = "the token has expired"
	case claimed == token.Caller:
		reason = "a caller token works only on workers"
	}
	return Principal{}, status.Error(codes.Unauthenticated, reason)
}
