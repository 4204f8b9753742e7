// Package boltfile keeps checksummed protobuf records in a versioned bbolt file,
// and refuses a file that is damaged or too new before it writes a byte to it.
package boltfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
)

const (
	lockPatience = time.Second
	// mappedBytes is address space, not memory. Until a file outgrows it, no write
	// waits for a reader, such as a slow backup.
	mappedBytes = 1<<31 - 1
	growthBytes = 1 << 20

	metaBucket = "meta"
	formatKey  = "format"
)

// Why a file does not open.
var (
	ErrDamaged = errors.New("it is damaged")
	ErrInUse   = errors.New("in use by another control plane")
)

// Layout describes one kind of file.
type Layout struct {
	// Format is raised with any change that an older build would misread.
	Format  int
	Buckets []string
}

// Open opens or creates the file, and locks it against other processes.
func (l Layout) Open(path string) (*bolt.DB, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = l.create(path)
	}
	if err == nil {
		err = l.Check(path)
	}
	if err != nil {
		return nil, err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockPatience, InitialMmapSize: mappedBytes, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, explain(path, err)
	}
	db.AllocSize = growthBytes
	return db, nil
}

// create puts a whole file in place or none, so an empty one is always damage.
func (l Layout) create(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // A leftover draft harms nothing.
	db, err := bolt.Open(draft.Name(), 0o600, nil)
	if err != nil {
		return errors.Join(err, draft.Close())
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range append([]string{metaBucket}, l.Buckets...) {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte(strconv.Itoa(l.Format)))
	})
	if err := errors.Join(err, db.Close(), draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace the file of a process that got there first.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return datadir.Sync(filepath.Dir(path))
}

// Check reads the whole file: its format, every record's checksum, and bbolt's
// own consistency check.
func (l Layout) Check(path string) (err error) {
	// bbolt trusts its pages, so a bad one shows as a panic or a stray read.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
		err = explain(path, err)
	}()
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	if file.Size() == 0 {
		return fmt.Errorf("%w: it is empty", ErrDamaged)
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockPatience, ReadOnly: true})
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	defer db.Close() //nolint:errcheck // Nothing was written.
	return db.View(func(tx *bolt.Tx) error {
		if file.Size() < tx.Size() {
			return fmt.Errorf("%w: it is cut short, at %d of %d bytes", ErrDamaged, file.Size(), tx.Size())
		}
		return l.checkContent(tx)
	})
}

func (l Layout) checkContent(tx *bolt.Tx) error {
	var format int
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		format, _ = strconv.Atoi(string(meta.Get([]byte(formatKey))))
	}
	switch {
	case format < 1:
		return fmt.Errorf("%w, or is not Beaver's: it names no format", ErrDamaged)
	case format > l.Format:
		return fmt.Errorf("its format is %d and this version reads up to %d; upgrade mcp-beaver", format, l.Format)
	}
	for _, name := range l.Buckets {
		bucket := tx.Bucket([]byte(name))
		if bucket == nil {
			return fmt.Errorf("%w: it has no %s", ErrDamaged, name)
		}
		err := bucket.ForEach(func(key, _ []byte) error {
			_, err := verified(key, valueOf(bucket, key))
			return err
		})
		if err != nil {
			return err
		}
	}
	var first error
	for err := range tx.Check() {
		if first == nil {
			first = fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return first
}

func explain(path string, err error) error {
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist):
		return err
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s is %w; stop that one, or choose another --data", path, ErrInUse)
	}
	return fmt.Errorf("%s was left untouched: %w", path, err)
}
