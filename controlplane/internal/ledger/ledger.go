// Package ledger is the one way that a change is made: it is stored, and then
// all that follows from the store is brought up to date.
package ledger

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/canary"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/fleet"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/minter"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Unattended is the audit's name for the control plane itself.
const Unattended = "control plane"

// expiredTokenAge is how long an expired token is still listed, for whoever wonders why it stopped working.
const expiredTokenAge = 7 * 24 * time.Hour

// Ledger is safe for concurrent use, once it has been started.
type Ledger struct {
	Log       *slog.Logger
	Store     *store.Store
	Vault     *vault.Vault
	Gate      *access.Gate
	Hub       *fleet.Hub
	Minter    *minter.Minter
	Judge     canary.Judge
	Upstreams fleet.Upstreams

	gateway atomic.Pointer[Gateway]
	settled atomic.Pointer[chan struct{}]

	// writing makes workers see changes in the order that the store took them.
	writing sync.Mutex
	// secretsOf has the secrets that each server reads on workers.
	secretsOf map[string][]string
}

// Commit stores a command with the values that it seals, and starts what it
// changed on its way to the workers.
func (l *Ledger) Commit(command *beaverv1.StoreCommand, values map[string][]byte) (store.Outcome, fleet.Receipt, error) {
	l.writing.Lock()
	defer l.writing.Unlock()

	outcome, err := l.Vault.Apply(command, values)
	if err != nil {
		return outcome, nil, err
	}
	if outcome.Unchanged && outcome.Server != nil { // Workers that rejected it get another try.
		outcome.Servers = []string{outcome.Server.GetCurrent().GetName()}
	} else if record := command.GetAudit(); record != nil && !outcome.Unchanged {
		l.Log.Info(record.GetAction(), "actor", record.GetActor(), "server", record.GetServer(),
			"revision", outcome.Revision.GetRevision(), "detail", record.GetDetail())
	}
	change, err := l.changeFor(outcome)
	if err != nil {
		return outcome, nil, err
	}
	return outcome, l.Hub.Publish(change), nil
}

// Audit returns the record of a change that is being made now.
func Audit(actor, action, server, detail string) *beaverv1.AuditRecord {
	return &beaverv1.AuditRecord{Time: timestamppb.Now(), Kind: "change", Actor: actor, Action: action, Server: server, Detail: detail}
}

// Abort ends a canary that nobody has asked to end.
func (l *Ledger) Abort(verdict canary.Verdict) {
	l.commitUnattended(&beaverv1.StoreCommand{
		Audit: Audit(Unattended, "abort", verdict.Server, verdict.Reason),
		Kind: &beaverv1.StoreCommand_EndRollout{EndRollout: &beaverv1.EndRolloutCommand{
			Server: verdict.Server, Revision: verdict.Revision, State: beaverv1.RolloutState_ROLLOUT_STATE_ABORTED, Reason: verdict.Reason,
		}},
	})
}

// rejected aborts a rejected canary. For any other revision it notes the one that
// the worker kept, so that the worker's successors can serve it too.
func (l *Ledger) rejected(rejection *beaverv1.Rejection) {
	name, isServer := fleet.ServerOf(rejection.GetItem())
	server, err := l.Store.Server(name)
	if !isServer || err != nil {
		return
	}
	if store.Canary(server).GetRevision() == rejection.GetRevision() {
		l.Abort(canary.Verdict{
			Server: name, Revision: rejection.GetRevision(),
			Reason: fmt.Sprintf("worker %s rejected it: %.500s", rejection.GetWorker(), rejection.GetReason()),
		})
	} else if rejection.GetKeptRevision() > server.GetFallback() {
		l.commitUnattended(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_KeepRevision{KeepRevision: &beaverv1.KeepRevisionCommand{
			Server: name, Rejected: rejection.GetRevision(), Kept: rejection.GetKeptRevision(),
		}}})
	}
}

// ExpireHolds deletes the held calls that nobody can decide any more.
func (l *Ledger) ExpireHolds() {
	l.commitUnattended(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_ExpireHolds{ExpireHolds: timestamppb.Now()}})
}

// ExpireTokens deletes the tokens that expired long enough before now.
func (l *Ledger) ExpireTokens(now time.Time) {
	tokens, err := l.Store.Tokens()
	if err != nil {
		l.Log.Error("the store failed", "error", err)
	}
	for _, token := range tokens {
		if now.Sub(token.GetExpires().AsTime()) > expiredTokenAge {
			l.commitUnattended(&beaverv1.StoreCommand{
				Audit: Audit(Unattended, "token expire", "", access.TokenName(token)),
				Kind:  &beaverv1.StoreCommand_RemoveToken{RemoveToken: token.GetId()},
			})
		}
	}
}

func (l *Ledger) commitUnattended(command *beaverv1.StoreCommand) {
	_, _, err := l.Commit(command, nil)
	if _, overtaken := errors.AsType[store.ConflictError](err); err != nil && !overtaken {
		l.Log.Error("the store failed", "error", err)
	}
}

// NewID returns a random id, for a record that people name on a command line.
func NewID() string {
	id := make([]byte, 8)
	rand.Read(id)
	return hex.EncodeToString(id)
}
