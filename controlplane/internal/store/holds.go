package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The reasons for a hold, and the decisions on one.
const (
	NeedsApproval = "tool_approval"
	NeedsSignIn   = "authorization"
	Approved      = "approved"
	Rejected      = "rejected"
)

// HoldLabel is the label of a held call's arguments.
func HoldLabel(id string) string { return "hold/" + id }

// Holds returns the unexpired held calls of the agents whose ids have the prefix.
// A whole id is followed by a space.
func (s *Store) Holds(prefix string, now time.Time) ([]*beaverv1.StoredHold, error) {
	all, err := boltfile.View(s.db, func(tx *bolt.Tx) ([]*beaverv1.StoredHold, error) { return holds.List(tx, prefix) })
	return slices.DeleteFunc(all, expiredAt(now)), err
}

// Oldest orders held calls.
func Oldest(a, b *beaverv1.StoredHold) int {
	return a.GetInterrupt().GetCreated().AsTime().Compare(b.GetInterrupt().GetCreated().AsTime())
}

func expiredAt(now time.Time) func(*beaverv1.StoredHold) bool {
	return func(h *beaverv1.StoredHold) bool { return !now.Before(h.GetInterrupt().GetExpires().AsTime()) }
}

func (w *write) dropHolds(prefix string, unwanted func(*beaverv1.StoredHold) bool) error {
	for _, key := range holds.Keys(w.tx, prefix) {
		hold, err := holds.Get(w.tx, key)
		if err == nil && unwanted(hold) {
			err = w.dropHold(key, hold)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *write) dropHold(key string, hold *beaverv1.StoredHold) error {
	w.Settled = true
	return errors.Join(holds.Delete(w.tx, key), sealed.Delete(w.tx, HoldLabel(hold.GetInterrupt().GetId())))
}

func (w *write) expireHolds(now time.Time) error {
	if err := w.dropHolds("", expiredAt(now)); err != nil || w.Settled {
		return err
	}
	return errUnchanged
}

func (w *write) decide(command *beaverv1.DecideCommand) error {
	for _, key := range holds.Keys(w.tx, command.GetAgent()+" ") {
		switch hold, err := holds.Get(w.tx, key); {
		case err != nil:
			return err
		case hold.GetInterrupt().GetId() != command.GetId() || hold.GetDecision() != "" || expiredAt(command.GetNow().AsTime())(hold):
		case hold.GetSignIn() != "" && command.GetDecision() == Approved:
			return ConflictError("that call waits for a sign-in, not for an approval")
		case hold.GetSignIn() != "":
			return w.dropHold(key, hold)
		default:
			hold.Decision, hold.Remark, w.Settled = command.GetDecision(), command.GetRemark(), true
			return holds.Put(w.tx, key, hold)
		}
	}
	return ConflictError(fmt.Sprintf("%s has no pending call %.40q; it may have been decided, or have expired", command.GetAgent(), command.GetId()))
}
