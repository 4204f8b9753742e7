package controlplane

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// CheckBackup says whether a backup is damaged. It passes one in a newer format,
// which it cannot judge.
func CheckBackup(path string) error {
	if err := store.Layout.Check(path); errors.Is(err, boltfile.ErrDamaged) {
		return err
	}
	return nil
}

// Restore makes a backup the store of the configured directory, once it has
// proved sound and the vault's keys have opened it. A store that is there already
// is moved to the path returned.
func Restore(config Config, backup string) (previous string, err error) {
	if err := store.Layout.Check(backup); err != nil {
		return "", err
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(config.Dir, datadir.Store)
	existing := store.Layout.Check(path)
	if errors.Is(existing, boltfile.ErrInUse) {
		return "", existing
	}
	draft, err := copyInto(config.Dir, backup)
	defer os.Remove(draft) //nolint:errcheck // It has been renamed, unless something failed.
	if err != nil {
		return "", err
	}
	records, err := store.Open(draft)
	if err != nil {
		return "", err
	}
	secrets, err := vault.Open(records, config.keys())
	if err == nil {
		err = secrets.NewEpoch(ledger.Audit("mcp-beaver restore", "restore", "", ""))
	}
	if err == nil { // An approval in the backup may have been used since.
		_, err = records.Apply(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_ExpireHolds{ExpireHolds: timestamppb.New(time.Now().AddDate(1, 0, 0))}})
	}
	if err := errors.Join(err, records.Close()); err != nil {
		return "", err
	}
	if !errors.Is(existing, fs.ErrNotExist) {
		previous = path + time.Now().UTC().Format(".before-20060102-150405.000")
		if err := os.Link(path, previous); err != nil {
			return "", fmt.Errorf("keep the present store: %w", err)
		}
	}
	return previous, errors.Join(os.Rename(draft, path), datadir.Sync(config.Dir))
}

func copyInto(dir, source string) (path string, err error) {
	from, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer from.Close() //nolint:errcheck // It is only read.
	to, err := os.CreateTemp(dir, ".restore-*")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, from)
	return to.Name(), errors.Join(err, to.Sync(), to.Close())
}
