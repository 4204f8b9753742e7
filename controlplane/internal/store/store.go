// Package store keeps the control plane's records in one bbolt file.
package store

import (
	"cmp"
	"fmt"
	"io"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The tables, and their keys. docs/fleet.md#the-stores-format describes the format.
const (
	servers   boltfile.Table[*beaverv1.StoredServer]      = "servers"   // name
	revisions boltfile.Table[*beaverv1.StoredRevision]    = "revisions" // name/number
	tokens    boltfile.Table[*beaverv1.StoredToken]       = "tokens"    // id
	secrets   boltfile.Table[*beaverv1.Secret]            = "secrets"   // SecretLabel
	sealed    boltfile.Table[*beaverv1.SealedValue]       = "sealed"    // label
	spent     boltfile.Table[*emptypb.Empty]              = "spent"     // expiry, nonce
	added     boltfile.Table[*beaverv1.StoredOwnerServer] = "added"     // AddedLabel
	holds     boltfile.Table[*beaverv1.StoredHold]        = "holds"     // agent, digest
	standings boltfile.Table[*beaverv1.Standing]          = "standings" // agent or org
	changes   boltfile.Table[*beaverv1.AuditRecord]       = "changes"   // a journal
)

// Layout is the store's format.
var Layout = boltfile.Layout{Format: 1, Buckets: []string{
	string(servers), string(revisions), string(tokens), string(secrets), string(sealed), string(spent), string(changes),
	string(added), string(holds), string(standings),
}}

// NotFoundError names a record that does not exist.
type NotFoundError string

func (e NotFoundError) Error() string { return "there is no " + string(e) }

// ConflictError says why a command does not fit what is stored.
type ConflictError string

func (e ConflictError) Error() string { return string(e) }

// Store is safe for concurrent use.
type Store struct {
	db *bolt.DB
}

// Open opens or creates the store, and locks it against other processes.
func Open(path string) (*Store, error) {
	db, err := Layout.Open(path)
	return &Store{db: db}, err
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// Backup writes the store as it is now. Writes go on meanwhile.
func (s *Store) Backup(out io.Writer) error {
	_, err := boltfile.View(s.db, func(tx *bolt.Tx) (int64, error) { return tx.WriteTo(out) })
	return err
}

// Servers returns every server, sorted by name.
func (s *Store) Servers() ([]*beaverv1.StoredServer, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.StoredServer, error) { return servers.List(tx, "") })
}

// Server returns the named server.
func (s *Store) Server(name string) (*beaverv1.StoredServer, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) (*beaverv1.StoredServer, error) { return getServer(tx, name) })
}

// Revisions returns a server's revisions, oldest first.
func (s *Store) Revisions(name string) ([]*beaverv1.StoredRevision, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.StoredRevision, error) { return revisions.List(tx, name+"/") })
}

// Revision returns one of a server's revisions; number 0 means the current one.
func (s *Store) Revision(name string, number uint32) (*beaverv1.StoredRevision, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) (*beaverv1.StoredRevision, error) {
		server, err := getServer(tx, name)
		if err != nil {
			return nil, err
		}
		return getRevision(tx, name, cmp.Or(number, server.GetCurrent().GetRevision()))
	})
}

// Tokens returns every token, sorted by id.
func (s *Store) Tokens() ([]*beaverv1.StoredToken, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.StoredToken, error) { return tokens.List(tx, "") })
}

// Token returns nil if there is no such token.
func (s *Store) Token(id string) (*beaverv1.StoredToken, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) (*beaverv1.StoredToken, error) { return tokens.Get(tx, id) })
}

// Secrets describes an owner's secrets, sorted by name.
func (s *Store) Secrets(of owner.ID) ([]*beaverv1.Secret, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.Secret, error) { return secrets.List(tx, SecretLabel(of, "")) })
}

// Secret returns a secret with its value, or nil for both.
func (s *Store) Secret(of owner.ID, name string) (secret *beaverv1.Secret, value *beaverv1.SealedValue, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if secret, err = secrets.Get(tx, SecretLabel(of, name)); err == nil {
			value, err = sealed.Get(tx, SecretLabel(of, name))
		}
		return err
	})
	return secret, value, err
}

// Sealed returns nil if there is no such value.
func (s *Store) Sealed(label string) (*beaverv1.SealedValue, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) (*beaverv1.SealedValue, error) { return sealed.Get(tx, label) })
}

// Labels lists the sealed values whose labels have the prefix.
func (s *Store) Labels(prefix string) ([]string, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]string, error) { return sealed.Keys(tx, prefix), nil })
}

// WalkChanges visits the audit's records of changes.
func (s *Store) WalkChanges(direction boltfile.Direction, beyond uint64, visit func(uint64, *beaverv1.AuditRecord) bool) error {
	return s.db.View(func(tx *bolt.Tx) error { return changes.Walk(tx, direction, beyond, visit) })
}

// SecretLabel is the label of a secret's value.
func SecretLabel(of owner.ID, name string) string { return "secret/" + string(of) + " " + name }

// ServerLabel is the label of a server's file or policy.
func ServerLabel(server, fingerprint string) string { return "server/" + server + "/" + fingerprint }

// Canary returns the revision that is on trial, or nil.
func Canary(server *beaverv1.StoredServer) *beaverv1.Revision {
	if server.GetRollout().GetState() != beaverv1.RolloutState_ROLLOUT_STATE_RUNNING {
		return nil
	}
	return server.GetRollout().GetCanary()
}

// Head returns the canary if one is running, or else the current revision.
func Head(server *beaverv1.StoredServer) *beaverv1.Revision {
	return cmp.Or(Canary(server), server.GetCurrent())
}

func getServer(tx *bolt.Tx, name string) (*beaverv1.StoredServer, error) {
	server, err := servers.Get(tx, name)
	if server == nil && err == nil {
		err = NotFoundError(fmt.Sprintf("server %.80q", name))
	}
	return server, err
}

func getRevision(tx *bolt.Tx, name string, number uint32) (*beaverv1.StoredRevision, error) {
	revision, err := revisions.Get(tx, revisionKey(name, number))
	if revision == nil && err == nil {
		err = NotFoundError(fmt.Sprintf("revision %d of server %q", number, name))
	}
	return revision, err
}

func revisionKey(name string, number uint32) string {
	return name + "/" + boltfile.Number(uint64(number))
}
