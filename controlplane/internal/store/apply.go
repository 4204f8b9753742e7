package store

import (
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// spentMargin keeps a nonce past its expiry, in case the clock is set back.
const spentMargin = time.Hour

// Outcome is what a command did.
type Outcome struct {
	// Server is the one that the command was about, as it now stands.
	Server *beaverv1.StoredServer
	// Revision is the one that the command was about.
	Revision *beaverv1.Revision
	// Unchanged says that nothing was written.
	Unchanged bool
	// These name the records that were put or removed. The secrets are the deployment's.
	Servers, Tokens, Secrets []string
	RevokedTokens            []string
	// These do the same for the gateway. Holdings are any owner's secrets.
	Gateway   bool
	Added     []*beaverv1.StoredOwnerServer
	Holdings  []*beaverv1.Secret
	Standings []string
	// Settled says that a held call was decided or dropped.
	Settled bool
	// Verdict answers an AdmitCommand.
	Verdict *beaverv1.AdmitCallResponse
}

// errUnchanged rolls back a transaction that has nothing to do.
var errUnchanged = errors.New("unchanged")

// Apply is the only way to write. It runs the command in one transaction, which
// is on disk when Apply returns. It reads no clock and draws no random number.
func (s *Store) Apply(command *beaverv1.StoreCommand) (Outcome, error) {
	var w write
	err := s.db.Update(func(tx *bolt.Tx) error {
		w.tx = tx
		return w.apply(command)
	})
	if w.Unchanged = errors.Is(err, errUnchanged); w.Unchanged {
		err = nil
	}
	return w.Outcome, err
}

// write is a command being applied.
type write struct {
	Outcome
	tx *bolt.Tx
}

func (w *write) apply(command *beaverv1.StoreCommand) (err error) {
	if expected := command.GetIfSecret(); expected != nil {
		if err := w.expectSecret(expected); err != nil {
			return err
		}
	}
	for _, value := range command.GetSealed() {
		// A file's label names its content, so a revision writes only what is new.
		if command.GetAddRevision() != nil && sealed.Has(w.tx, value.GetLabel()) {
			continue
		}
		if err := sealed.Put(w.tx, value.GetLabel(), value); err != nil {
			return err
		}
	}
	switch kind := command.GetKind().(type) {
	case *beaverv1.StoreCommand_AddRevision:
		err = w.addRevision(kind.AddRevision)
	case *beaverv1.StoreCommand_EndRollout:
		err = w.endRollout(kind.EndRollout)
	case *beaverv1.StoreCommand_KeepRevision:
		err = w.keepRevision(kind.KeepRevision)
	case *beaverv1.StoreCommand_RemoveServer:
		err = w.removeServer(kind.RemoveServer)
	case *beaverv1.StoreCommand_AddToken:
		err = w.putToken(kind.AddToken)
	case *beaverv1.StoreCommand_RemoveToken:
		err = w.removeToken(kind.RemoveToken)
	case *beaverv1.StoreCommand_PutSecret:
		err = w.putSecret(kind.PutSecret)
	case *beaverv1.StoreCommand_RemoveSecret:
		err = w.removeSecret(w.touchSecret(kind.RemoveSecret))
	case *beaverv1.StoreCommand_Spend:
		err = w.spend(kind.Spend)
	case *beaverv1.StoreCommand_PutGateway:
		w.Gateway = true
	case *beaverv1.StoreCommand_AddOwnerServer:
		err = w.addOwnerServer(kind.AddOwnerServer)
	case *beaverv1.StoreCommand_RemoveOwnerServer:
		err = w.removeOwnerServer(kind.RemoveOwnerServer)
	case *beaverv1.StoreCommand_Admit:
		err = w.admit(kind.Admit)
	case *beaverv1.StoreCommand_Refund:
		err = w.charge(kind.Refund.GetAgent(), -kind.Refund.GetCostMicros(), kind.Refund.GetCharged().AsTime())
	case *beaverv1.StoreCommand_Decide:
		err = w.decide(kind.Decide)
	case *beaverv1.StoreCommand_ClearLabel:
		err = w.clearLabel(kind.ClearLabel)
	case *beaverv1.StoreCommand_ExpireHolds:
		err = w.expireHolds(kind.ExpireHolds.AsTime())
	}
	if err != nil || command.GetAudit() == nil {
		return err
	}
	record := proto.CloneOf(command.GetAudit())
	record.Revision = w.Revision.GetRevision()
	return changes.Append(w.tx, record)
}

func (w *write) putToken(token *beaverv1.StoredToken) error {
	for _, name := range token.GetServers().GetNames() {
		if _, err := getServer(w.tx, name); err != nil {
			return err
		}
	}
	w.Tokens = append(w.Tokens, token.GetId())
	return tokens.Put(w.tx, token.GetId(), token)
}

func (w *write) removeToken(id string) error {
	if !tokens.Has(w.tx, id) {
		// The id is not repeated: it may be a secret, pasted in its place.
		return NotFoundError("token with that id")
	}
	w.Tokens, w.RevokedTokens = append(w.Tokens, id), append(w.RevokedTokens, id)
	return tokens.Delete(w.tx, id)
}

// forgetInTokens keeps a server's tokens from opening a later one of the same name.
func (w *write) forgetInTokens(server string) error {
	all, err := tokens.List(w.tx, "")
	for _, token := range all {
		opens := token.GetServers()
		at := slices.Index(opens.GetNames(), server)
		switch {
		case at < 0:
		case len(opens.GetNames()) == 1:
			err = errors.Join(err, w.removeToken(token.GetId()))
		default:
			opens.Names = slices.Delete(opens.Names, at, at+1)
			err = errors.Join(err, w.putToken(token))
		}
	}
	return err
}

func (w *write) touchSecret(secret *beaverv1.Secret) (label string) {
	of := owner.ID(secret.GetOwner())
	w.Holdings = append(w.Holdings, secret)
	if of == owner.Deployment {
		w.Secrets = append(w.Secrets, secret.GetName())
	}
	return SecretLabel(of, secret.GetName())
}

func (w *write) removeSecret(label string) error {
	if !secrets.Has(w.tx, label) {
		return errUnchanged
	}
	return errors.Join(secrets.Delete(w.tx, label), sealed.Delete(w.tx, label))
}

// spend refuses an expired nonce, since it could be one that was forgotten.
func (w *write) spend(command *beaverv1.SpendCommand) error {
	expires, now := command.GetExpires().AsTime(), command.GetNow().AsTime()
	key := boltfile.Number(uint64(expires.Unix())) + string(command.GetNonce())
	if !now.Before(expires) || spent.Has(w.tx, key) {
		return errUnchanged
	}
	cursor, horizon := spent.Bucket(w.tx).Cursor(), boltfile.Number(uint64(now.Add(-spentMargin).Unix()))
	var forgotten []string
	for old, _ := cursor.First(); old != nil && string(old) < horizon; old, _ = cursor.Next() {
		forgotten = append(forgotten, string(old))
	}
	return errors.Join(spent.Delete(w.tx, forgotten...), spent.Put(w.tx, key, new(emptypb.Empty)))
}
