// Package vault encrypts all that the store holds which may be a credential.
package vault

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// rootLabel is that of a random key which never changes, and from which others derive.
	rootLabel  = "key/root"
	epochLabel = "key/epoch"
)

// resealBatchBytes bounds one transaction of a rotation.
const resealBatchBytes = 8 << 20

// ErrKeysGiven means that the keys are not the vault's own to change.
var ErrKeysGiven = errors.New("the vault's keys come from BEAVER_VAULT_KEY; put a new key first there, and restart")

// Keys says where a vault's keys are.
type Keys struct {
	// Given are keys in base64. They win over File.
	Given string
	// File has a key on each line. It is made along with the store.
	File string
}

// Vault is safe for concurrent use.
type Vault struct {
	store *store.Store
	keys  Keys
	root  []byte
	ring  atomic.Pointer[keyring]

	rotating sync.Mutex
	// writing keeps a rotation from missing, or undoing, a write.
	writing sync.Mutex
}

// Open reads the keys, and moves to the first of them whatever another encrypted.
func Open(records *store.Store, keys Keys) (*Vault, error) {
	v := &Vault{store: records, keys: keys}
	if err := v.open(); err != nil {
		if keys.Given != "" {
			return nil, fmt.Errorf("BEAVER_VAULT_KEY: %w", err)
		}
		return nil, fmt.Errorf("%s: %w", keys.File, err)
	}
	return v, nil
}

func (v *Vault) open() error {
	sealedRoot, err := v.store.Sealed(rootLabel)
	if err != nil {
		return err
	}
	text := []byte(v.keys.Given)
	if len(text) == 0 {
		text, err = datadir.ReadOrCreate(v.keys.File, func() ([]byte, error) {
			if sealedRoot != nil {
				return nil, errors.New("it is missing, and the store cannot be read without it; put it back, or set BEAVER_VAULT_KEY")
			}
			return []byte(newKeyLine()), nil
		})
		if err != nil {
			return err
		}
	}
	ring, err := parseKeyring(string(text))
	if err != nil {
		return err
	}
	v.ring.Store(&ring)
	if sealedRoot == nil {
		v.root = randomKey()
		_, err = v.Apply(new(beaverv1.StoreCommand), map[string][]byte{rootLabel: v.root})
		return err
	}
	if v.root, err = ring.open(rootLabel, sealedRoot); err != nil {
		return err
	}
	_, err = v.reseal()
	return err
}

// Apply applies a command that also stores these values, by label.
func (v *Vault) Apply(command *beaverv1.StoreCommand, values map[string][]byte) (store.Outcome, error) {
	v.writing.Lock()
	defer v.writing.Unlock()
	for label, plain := range values {
		command.Sealed = append(command.Sealed, v.ring.Load().seal(label, plain))
	}
	return v.store.Apply(command)
}

// Read returns a stored value.
func (v *Vault) Read(label string) ([]byte, error) {
	value, err := v.store.Sealed(label)
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, store.NotFoundError("such revision any more")
	}
	return v.ring.Load().open(label, value)
}

// Fingerprint is equal for equal input, and tells nothing to anyone without the
// key. A plain hash would let a reader of the file test guesses at a credential.
func (v *Vault) Fingerprint(purpose string, content []byte) []byte {
	mac := hmac.New(sha256.New, v.root)
	_, _ = io.WriteString(mac, purpose+"\x00")
	mac.Write(content)
	return mac.Sum(nil)
}

// Epoch is empty until NewEpoch changes it.
func (v *Vault) Epoch() ([]byte, error) {
	value, err := v.store.Sealed(epochLabel)
	if value == nil {
		return nil, err
	}
	return v.ring.Load().open(epochLabel, value)
}

// NewEpoch marks a store that has gone back in time, and so has forgotten what was spent.
func (v *Vault) NewEpoch(audit *beaverv1.AuditRecord) error {
	_, err := v.Apply(&beaverv1.StoreCommand{Audit: audit}, map[string][]byte{epochLabel: randomKey()})
	return err
}

// Rotate puts a new key first in the key file, and moves every value to it. The
// older keys stay in the file, since backups need them.
func (v *Vault) Rotate(audit *beaverv1.AuditRecord) (resealed int, err error) {
	if v.keys.Given != "" {
		return 0, ErrKeysGiven
	}
	v.rotating.Lock()
	defer v.rotating.Unlock()
	old, err := os.ReadFile(v.keys.File)
	if err != nil {
		return 0, err
	}
	text := newKeyLine() + string(old)
	ring, err := parseKeyring(text)
	if err != nil {
		return 0, err
	}
	if err := datadir.Write(v.keys.File, []byte(text)); err != nil {
		return 0, err
	}
	ring = append(ring, *v.ring.Load()...) // The file may have been edited since it was read.
	v.writing.Lock()
	v.ring.Store(&ring)
	v.writing.Unlock()
	if _, err := v.Apply(&beaverv1.StoreCommand{Audit: audit}, map[string][]byte{rootLabel: v.root}); err != nil {
		return 0, err
	}
	return v.reseal()
}

func (v *Vault) reseal() (total int, err error) {
	labels, err := v.store.Labels("")
	for len(labels) > 0 && err == nil {
		var count int
		labels, count, err = v.resealSome(labels)
		total += count
	}
	return total, err
}

func (v *Vault) resealSome(labels []string) (rest []string, count int, err error) {
	v.writing.Lock()
	defer v.writing.Unlock()
	ring, command := *v.ring.Load(), new(beaverv1.StoreCommand)
	for size := 0; len(labels) > 0 && size < resealBatchBytes; labels = labels[1:] {
		value, err := v.store.Sealed(labels[0])
		if err != nil {
			return nil, 0, err
		}
		if value == nil || ring.isCurrent(value) {
			continue
		}
		plain, err := ring.open(labels[0], value)
		if err != nil {
			return nil, 0, err
		}
		command.Sealed, size = append(command.Sealed, ring.seal(labels[0], plain)), size+len(plain)
	}
	if len(command.GetSealed()) > 0 {
		_, err = v.store.Apply(command)
	}
	return labels, len(command.GetSealed()), err
}
