package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	keyBytes   = 32
	keyIDBytes = 8
)

// keyring encrypts with its first key, and decrypts with any. A ciphertext is
// the key's id, a nonce, and the output of AES-256-GCM.
type keyring []key

type key struct {
	id   []byte
	aead cipher.AEAD
}

func randomKey() []byte {
	secret := make([]byte, keyBytes)
	rand.Read(secret)
	return secret
}

func newKeyLine() string { return base64.StdEncoding.EncodeToString(randomKey()) + "\n" }

// parseKeyring reads keys in base64, with commas or white space between them.
func parseKeyring(text string) (ring keyring, err error) {
	for i, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\uFEFF' || unicode.IsSpace(r) }) {
		secret, err := base64.StdEncoding.DecodeString(field)
		if err != nil || len(secret) != keyBytes {
			return nil, fmt.Errorf("key %d is not 32 bytes in base64; `openssl rand -base64 32` makes one", i+1)
		}
		block, err := aes.NewCipher(secret)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		id := sha256.Sum256(secret)
		ring = append(ring, key{id[:keyIDBytes], aead})
	}
	if ring == nil {
		return nil, errors.New("it holds no key")
	}
	return ring, nil
}

// seal binds the ciphertext to its label, so that it cannot be moved to another record.
func (r keyring) seal(label string, plain []byte) *beaverv1.SealedValue {
	return &beaverv1.SealedValue{Label: label, Ciphertext: r[0].aead.Seal(bytes.Clone(r[0].id), nil, plain, []byte(label))}
}

func (r keyring) open(label string, value *beaverv1.SealedValue) ([]byte, error) {
	for _, k := range r {
		if ciphertext, fits := bytes.CutPrefix(value.GetCiphertext(), k.id); fits {
			return k.aead.Open(nil, nil, ciphertext, []byte(label))
		}
	}
	return nil, errors.New("the store was encrypted with a key that is not among these")
}

func (r keyring) isCurrent(value *beaverv1.SealedValue) bool {
	return bytes.HasPrefix(value.GetCiphertext(), r[0].id)
}
