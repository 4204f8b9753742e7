package store

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Periods are those that spend is counted in. It is counted in all, so that a new
// budget takes in what has been spent so far.
var Periods = []beaverv1.Period{beaverv1.Period_PERIOD_DAY, beaverv1.Period_PERIOD_WEEK, beaverv1.Period_PERIOD_MONTH, beaverv1.Period_PERIOD_TOTAL}

// Standing returns the label and the spend of an agent, or the spend of an org.
func (s *Store) Standing(subject string) (*beaverv1.Standing, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) (*beaverv1.Standing, error) { return getStanding(tx, subject) })
}

// Subjects names every agent and org that has a standing.
func (s *Store) Subjects() ([]string, error) {
	return boltfile.View(s.db, func(tx *bolt.Tx) ([]string, error) { return standings.Keys(tx, ""), nil })
}

func getStanding(tx *bolt.Tx, subject string) (*beaverv1.Standing, error) {
	standing, err := standings.Get(tx, subject)
	return cmp.Or(standing, &beaverv1.Standing{Subject: subject}), err
}

// Labels returns the labels that an agent carries.
func Labels(standing *beaverv1.Standing) []string {
	if standing.GetOutside() {
		return []string{agent.Outside}
	}
	return nil
}

// TallyAt returns the standing's tally for the period that has the time in it, and
// starts one if need be. For a period that is over, it returns one that is not kept.
func TallyAt(standing *beaverv1.Standing, per beaverv1.Period, at time.Time) *beaverv1.Tally {
	fresh := &beaverv1.Tally{Per: per, Since: firstDay(per, at.UTC())}
	switch i := slices.IndexFunc(standing.GetSpend(), func(t *beaverv1.Tally) bool { return t.GetPer() == per }); {
	case i < 0:
		standing.Spend = append(standing.Spend, fresh)
	case standing.Spend[i].GetSince() == fresh.GetSince():
		return standing.Spend[i]
	case standing.Spend[i].GetSince() < fresh.GetSince():
		standing.Spend[i] = fresh
	}
	return fresh
}

func firstDay(per beaverv1.Period, at time.Time) string {
	switch per {
	case beaverv1.Period_PERIOD_TOTAL:
		return ""
	case beaverv1.Period_PERIOD_WEEK:
		at = at.AddDate(0, 0, -(int(at.Weekday())+6)%7)
	case beaverv1.Period_PERIOD_MONTH:
		at = at.AddDate(0, 0, 1-at.Day())
	}
	return at.Format(time.DateOnly)
}

func (w *write) amend(subject string, change func(*beaverv1.Standing)) error {
	standing, err := getStanding(w.tx, subject)
	if err != nil {
		return err
	}
	change(standing)
	return standings.Put(w.tx, subject, standing)
}

// charge adds to the spend of an agent and of its org. A refund is negative.
func (w *write) charge(id string, micros int64, at time.Time) error {
	if micros == 0 {
		return nil
	}
	add := func(standing *beaverv1.Standing) {
		for _, per := range Periods {
			tally := TallyAt(standing, per, at)
			tally.SpentMicros = min(max(tally.GetSpentMicros()+micros, 0), math.MaxInt64/2)
		}
	}
	return errors.Join(w.amend(id, add), w.amend(agent.OrgOf(id), add))
}

func (w *write) grant(layer *beaverv1.LayerBudget, at time.Time) error {
	return w.amend(layer.GetSubject(), func(standing *beaverv1.Standing) {
		tally := TallyAt(standing, layer.GetBudget().GetPer(), at)
		if tally.GetGrantedMicros() == nil {
			tally.GrantedMicros = map[string]int64{}
		}
		tally.GrantedMicros[layer.GetLayer()] += layer.GetBudget().GetGrantMicros()
	})
}

func (w *write) clearLabel(command *beaverv1.ClearLabelCommand) error {
	id := command.GetAgent()
	held, err := holds.List(w.tx, id+" ")
	if slices.ContainsFunc(held, func(h *beaverv1.StoredHold) bool {
		return h.GetDecision() == "" && !expiredAt(command.GetNow().AsTime())(h)
	}) {
		return ConflictError(id + " has a held call; approve or deny that first")
	}
	w.Standings = append(w.Standings, id)
	return errors.Join(err, w.amend(id, func(standing *beaverv1.Standing) { standing.Outside, standing.Cleared = false, command.GetNow() }))
}
