package controlplane

import (
	"os"
	"path/filepath"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
)

// ErrRunning means that a control plane has the data directory open.
var ErrRunning = boltfile.ErrInUse

// Inspection is the data directory of a control plane that is not running.
type Inspection struct {
	// VaultErr says why the vault does not open, if it does not.
	VaultErr error

	records *store.Store
	vault   *vault.Vault
}

// Inspect checks and opens a store that exists, and locks it until Close.
func Inspect(config Config) (*Inspection, error) {
	path := filepath.Join(config.Dir, datadir.Store)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	records, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	i := &Inspection{records: records}
	i.vault, i.VaultErr = vault.Open(records, config.keys())
	return i, nil
}

// Reference returns the value of a gateway's name for a vault secret.
func (i *Inspection) Reference(name string) (string, error) {
	if i.VaultErr != nil {
		return "", i.VaultErr
	}
	return i.vault.Reference(name, nil)
}

// Close releases the store.
func (i *Inspection) Close() error { return i.records.Close() }
