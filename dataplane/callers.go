package dataplane

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

// refusal is why a request's token does not open a server.
type refusal struct {
	status int
	// code is RFC 6750's. A request with no token gets none.
	code, message string
}

func (r *refusal) challenge() string {
	if r.code == "" {
		return `Bearer realm="mcp-beaver"`
	}
	return `Bearer realm="mcp-beaver", error="` + r.code + `"`
}

func invalidToken(message string) *refusal {
	return &refusal{http.StatusUnauthorized, "invalid_token", message}
}

// admitCaller returns who is calling, or "" on a public server.
func (w *Worker) admitCaller(out http.ResponseWriter, r *http.Request, state *State, server *Server, at location) (string, bool) {
	if server.definition.Public {
		// A token already defeats DNS rebinding, so only public servers mind the Host.
		return "", w.exposed.Load() || w.admitHost(out, r)
	}
	caller, refused := w.identify(r, state, server, at)
	if refused == nil {
		return caller, true
	}
	challenge := refused.challenge()
	if signIn := server.definition.SignIn; signIn != nil {
		challenge += `, resource_metadata="` + w.config.PublicURL + metadataPath + at.resource() + `"`
		if scopes := signIn.GetScopes(); len(scopes) > 0 {
			challenge += `, scope="` + strings.Join(scopes, " ") + `"`
		}
	}
	out.Header().Set("WWW-Authenticate", challenge)
	wire.WriteError(out, refused.status, refused.message)
	return "", false
}

func (w *Worker) identify(r *http.Request, state *State, server *Server, at location) (string, *refusal) {
	secret, given := token.FromAuthorization(r.Header.Get("Authorization"))
	if !given {
		return "", &refusal{http.StatusUnauthorized, "", "this server needs a caller token: Authorization: Bearer TOKEN"}
	}
	hash := token.HashOf(secret)
	caller, known := state.Callers[hash]
	if !known && server.issuer != nil {
		if _, ours := token.KindOf(secret); !ours {
			return w.identifySignedIn(r.Context(), server, at, secret, hash)
		}
	}
	switch {
	case !known || caller.expired():
		return "", invalidToken("the token is not a caller token, or is revoked or expired")
	case !slices.Contains(caller.Servers, server.definition.Name):
		return "", &refusal{http.StatusForbidden, "", "the token is for another server"}
	}
	return caller.ID, nil
}
