package signin

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

func TestAKeySignsWithItsOwnAlgorithmUntilItIsWithdrawn(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	published, _ := json.Marshal(jose.JSONWebKey{Key: key.Public(), Algorithm: "RS256"})
	var keys atomic.Pointer[[]byte]
	keys.Store(&published)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer":"http://%s","jwks_uri":"http://%[1]s","keys":[%s]}`, r.Host, *keys.Load())
	}))
	defer server.Close()
	issuer := NewIssuer(server.URL, slog.New(slog.DiscardHandler))
	claims := jwt.Claims{Issuer: server.URL, Subject: "ada", Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	admits := func(algorithm jose.SignatureAlgorithm) bool {
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
		bearer, _ := jwt.Signed(signer).Claims(claims).Serialize()
		_, err := issuer.Verify(t.Context(), bearer, token.HashOf(bearer))
		return err == nil
	}
	if !admits(jose.RS256) || admits(jose.PS256) {
		t.Fatal("the key does not work with its algorithm alone")
	}
	keys.Store(new([]byte))
	issuer.mu.Lock()
	issuer.fetched = time.Now().Add(-time.Hour)
	issuer.mu.Unlock()
	if admits(jose.RS256) {
		t.Error("a key that was withdrawn during an idle hour still works")
	}
}
