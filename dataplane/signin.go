package dataplane

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/signin"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// metadataPath, then a route's own path, is where RFC 9728 says how to sign in to it.
const metadataPath = "/.well-known/oauth-protected-resource"

// issuerFor shares an issuer's keys between servers and revisions.
func (w *Worker) issuerFor(signIn *beaverv1.SignIn) (*signin.Issuer, error) {
	if signIn == nil {
		return nil, nil
	}
	// A URL taken from the request would let the caller choose the audience.
	if w.config.PublicURL == "" {
		return nil, errors.New("signing in needs the URL that callers use; start this worker with --public-url")
	}
	issuer, _ := w.issuers.LoadOrStore(signIn.GetIssuer(), signin.NewIssuer(signIn.GetIssuer(), w.config.Log))
	return issuer.(*signin.Issuer), nil
}

func (w *Worker) identifySignedIn(ctx context.Context, server *Server, at location, bearer string, hash token.Hash) (string, *refusal) {
	identity, err := server.issuer.Verify(ctx, bearer, hash)
	if errors.Is(err, signin.ErrNoKeys) {
		return "", &refusal{http.StatusServiceUnavailable, "", err.Error()}
	} else if err != nil {
		return "", invalidToken(err.Error())
	}
	signIn, base := server.definition.SignIn, w.config.PublicURL+at.mount()
	isOurs := func(audience string) bool {
		route, within := strings.CutPrefix(strings.TrimSuffix(audience, "/"), base)
		return within && (route == "" || route == "/mcp" || route == "/sse") || audience != "" && audience == signIn.GetAudience()
	}
	if !slices.ContainsFunc(identity.Audiences, isOurs) {
		return "", invalidToken("the token's audience is not " + w.config.PublicURL + at.resource())
	}
	for _, scope := range signIn.GetScopes() {
		if !slices.Contains(identity.Scopes, scope) {
			return "", &refusal{http.StatusForbidden, "insufficient_scope", "the token lacks the scope " + scope}
		}
	}
	return identity.Caller, nil
}

func (w *Worker) serveMetadata(out http.ResponseWriter, r *http.Request, state *State, at location) {
	server := state.serverAt(at)
	if server == nil || server.issuer == nil {
		wire.WriteError(out, http.StatusNotFound, "there is no server here that takes sign-ins")
		return
	}
	if !wire.AllowMethod(out, r, http.MethodGet) {
		return
	}
	signIn := server.definition.SignIn
	body, _ := json.Marshal(struct { // Strings always encode.
		Resource string   `json:"resource"`
		Name     string   `json:"resource_name"`
		Issuers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{w.config.PublicURL + at.resource(), server.definition.Name, []string{signIn.GetIssuer()}, signIn.GetScopes(), []string{"header"}})
	wire.WriteJSON(out, http.StatusOK, body)
}
