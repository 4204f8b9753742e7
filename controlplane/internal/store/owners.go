package store

import (
	"cmp"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// GatewayLabel is the label of the pushed gateway.
const GatewayLabel = "gateway"

// AddedLabel is the label of a server that an owner added.
func AddedLabel(of owner.ID, name string) string { return "added/" + string(of) + " " + name }

// AddedServers returns every server that an owner added.
func (s *Store) AddedServers() ([]*beaverv1.StoredOwnerServer, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.StoredOwnerServer, error) { return added.List(tx, "") })
}

// AllSecrets describes the secrets of every owner.
func (s *Store) AllSecrets() ([]*beaverv1.Secret, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.Secret, error) { return secrets.List(tx, "") })
}

func (w *write) addOwnerServer(server *beaverv1.StoredOwnerServer) error {
	label := AddedLabel(owner.ID(server.GetOwner()), server.GetName())
	if added.Has(w.tx, label) {
		return ConflictError(fmt.Sprintf("%s already has a server %q", server.GetOwner(), server.GetName()))
	}
	w.Added = append(w.Added, server)
	return added.Put(w.tx, label, server)
}

// removeOwnerServer takes with it the sign-ins that were made for that server alone.
func (w *write) removeOwnerServer(named *beaverv1.StoredOwnerServer) error {
	label := AddedLabel(owner.ID(named.GetOwner()), named.GetName())
	server, err := added.Get(w.tx, label)
	if server == nil {
		return cmp.Or(err, error(NotFoundError(fmt.Sprintf("server %.80q that %s added", named.GetName(), named.GetOwner()))))
	}
	w.Added = append(w.Added, server)
	if account := server.GetAccount(); account != "" {
		held, err := secrets.List(w.tx, "secret/"+server.GetOwner())
		for _, secret := range held {
			if secret.GetName() == account {
				err = errors.Join(err, w.removeSecret(w.touchSecret(secret)))
			}
		}
		if err := errors.Join(err, w.dropHolds(server.GetOwner()+"/", func(h *beaverv1.StoredHold) bool { return h.GetSignIn() == account })); err != nil {
			return err
		}
	}
	return errors.Join(added.Delete(w.tx, label), sealed.Delete(w.tx, label))
}

// putSecret also releases the calls that waited for it.
func (w *write) putSecret(secret *beaverv1.Secret) error {
	label := w.touchSecret(secret)
	before, err := secrets.Get(w.tx, label)
	if before != nil && secret.GetPurpose() == agent.Grant && before.GetPurpose() != agent.Grant {
		return ConflictError(fmt.Sprintf("%s holds a secret named %s, which a sign-in would replace", secret.GetOwner(), secret.GetName()))
	}
	return errors.Join(err, secrets.Put(w.tx, label, secret), w.dropHolds(secret.GetOwner()+"/", func(h *beaverv1.StoredHold) bool {
		return h.GetSignIn() == secret.GetName() && string(agent.OwnerOf(h.GetAgent())) == secret.GetOwner()
	}))
}

// expectSecret keeps a slow refresh from undoing a sign-out, or a later sign-in.
func (w *write) expectSecret(expected *beaverv1.Secret) error {
	stored, err := secrets.Get(w.tx, SecretLabel(owner.ID(expected.GetOwner()), expected.GetName()))
	if err == nil && !proto.Equal(stored, expected) {
		return ConflictError("the account was changed at the same moment")
	}
	return err
}
