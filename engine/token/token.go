// Package token defines the bearer secrets that both planes check.
//
// A secret is a prefix that names its kind, then 130 random bits. The prefix
// grants nothing: it lets people, error messages and secret scanners tell
// tokens apart. Only a secret's hash is stored or sent to workers.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// Kind says what a token opens. No kind can stand in for another.
type Kind string

// The kinds of token.
const (
	Admin  Kind = "admin"  // the admin API
	Worker Kind = "worker" // the sync stream
	Caller Kind = "caller" // some servers' tools, on workers
	Owner  Kind = "owner"  // one org's or user's part of the admin API
)

// Hash identifies a secret without revealing it. Secrets are random, so a fast
// unsalted hash is enough, and looking one up leaks nothing useful by timing.
type Hash [32]byte

// New returns a fresh secret.
func New(kind Kind) string {
	return kind.prefix() + rand.Text()
}

// HashOf returns the hash under which a secret is known.
func HashOf(secret string) Hash {
	return sha256.Sum256([]byte(secret))
}

// KindOf returns the kind that a secret claims to be. It is for explaining a
// refusal, never for granting access.
func KindOf(secret string) (Kind, bool) {
	for _, kind := range []Kind{Admin, Worker, Caller, Owner} {
		if strings.HasPrefix(secret, kind.prefix()) {
			return kind, true
		}
	}
	return "", false
}

// FromAuthorization returns the secret in an Authorization header's value.
func FromAuthorization(header string) (secret string, ok bool) {
	scheme, secret, _ := strings.Cut(header, " ")
	secret = strings.TrimSpace(secret)
	if !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return "", false
	}
	return secret, true
}

// FromFile returns the secret in a file, without what an editor puts around it.
func FromFile(content []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
}

func (k Kind) prefix() string {
	return "beaver_" + string(k) + "_"
}
