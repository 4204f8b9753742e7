// Package datadir names and creates the files that a control plane keeps.
package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// The files of a data directory. Only their owner may read them.
const (
	Store       = "beaver.db"
	CallLog     = "calls.db"
	VaultKey    = "vault.key"
	AdminToken  = "admin.token"
	WorkerToken = "worker.token"
	CAKey       = "ca.key"
	CACert      = "ca.pem"
)

// ReadOrCreate returns a file's content. If there is no such file, it first
// writes what generate returns, durably and all at once.
func ReadOrCreate(path string, generate func() ([]byte, error)) ([]byte, error) {
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if content, err = generate(); err != nil {
		return nil, err
	}
	return content, Write(path, content)
}

// Write replaces a file, durably and all at once.
func Write(path string, content []byte) error {
	if err := maybe.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// Sync makes a directory's new entries survive a power loss.
func Sync(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}
