package token_test

import (
	"encoding/hex"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

func TestSecretsDifferAndNameTheirKind(t *testing.T) {
	for _, kind := range []token.Kind{token.Admin, token.Worker, token.Caller} {
		secret := token.New(kind)
		if secret == token.New(kind) {
			t.Errorf("two %s secrets are equal", kind)
		}
		if got, ok := token.KindOf(secret); !ok || got != kind {
			t.Errorf("KindOf(%q) = %q, %v", secret, got, ok)
		}
	}
	if kind, ok := token.KindOf("ghp_other"); ok {
		t.Errorf("a foreign secret has the kind %q", kind)
	}
}

// Hashes are stored, so a change of function would void every issued token.
func TestHashIsSHA256(t *testing.T) {
	hash := token.HashOf("abc")
	const want = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if got := hex.EncodeToString(hash[:]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFromAuthorization(t *testing.T) {
	for header, want := range map[string]string{
		"Bearer abc":   "abc",
		"bearer  abc ": "abc",
		"Basic abc":    "",
		"Bearer ":      "",
		"abc":          "",
		"":             "",
	} {
		if got, ok := token.FromAuthorization(header); got != want || ok != (want != "") {
			t.Errorf("FromAuthorization(%q) = %q, %v", header, got, ok)
		}
	}
}
