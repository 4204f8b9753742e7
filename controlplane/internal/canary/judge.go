// Package canary compares the calls of revisions on trial with the rest.
package canary

import (
	"fmt"
	"math"
	"sync"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// certainty is in standard deviations. It is high because the counts are
	// judged again after every report.
	certainty = 3
	// margin is the least rise in a rate that counts, however certain it is.
	margin = 0.02
)

// Judge is safe for concurrent use. Its zero value knows of no trial.
type Judge struct {
	mu     sync.Mutex
	trials map[string]*trial // by server
}

type trial struct {
	canary, baseline *beaverv1.Cohort
	running          bool
}

// Verdict says why a canary should be aborted.
type Verdict struct {
	Server   string
	Revision uint32
	Reason   string
}

// Follow starts, keeps or stops counting for a server, which is nil once removed.
func (j *Judge) Follow(name string, server *beaverv1.StoredServer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	rollout := server.GetRollout()
	if rollout == nil {
		delete(j.trials, name)
		return
	}
	if j.trials == nil {
		j.trials = map[string]*trial{}
	}
	if t, canary := j.trials[name], rollout.GetCanary(); t == nil || t.canary.GetRevision() != canary.GetRevision() {
		j.trials[name] = &trial{canary: &beaverv1.Cohort{Revision: canary.GetRevision()}, baseline: &beaverv1.Cohort{Revision: canary.GetReplaces()}}
	}
	j.trials[name].running = rollout.GetState() == beaverv1.RolloutState_ROLLOUT_STATE_RUNNING
}

// Cohorts returns the counts of a server's latest trial.
func (j *Judge) Cohorts(name string) (canary, baseline *beaverv1.Cohort) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.trials[name]; t != nil {
		return proto.CloneOf(t.canary), proto.CloneOf(t.baseline)
	}
	return new(beaverv1.Cohort), new(beaverv1.Cohort)
}

// Count adds calls, and returns the canaries that are now clearly worse.
func (j *Judge) Count(calls []*beaverv1.CallRecord) (verdicts []Verdict) {
	j.mu.Lock()
	defer j.mu.Unlock()
	counted := map[string]*trial{}
	for _, call := range calls {
		if t := j.trials[call.GetServer()]; t != nil && t.running {
			count(t.canary, call)
			count(t.baseline, call)
			counted[call.GetServer()] = t
		}
	}
	for server, t := range counted {
		if reason := t.fault(); reason != "" {
			verdicts = append(verdicts, Verdict{server, t.canary.GetRevision(), reason})
		}
	}
	return verdicts
}

func count(cohort *beaverv1.Cohort, call *beaverv1.CallRecord) {
	if call.GetRevision() != cohort.GetRevision() {
		return
	}
	cohort.Calls++
	switch call.GetDecision() {
	case beaverv1.CallDecision_CALL_DECISION_OK, beaverv1.CallDecision_CALL_DECISION_ASKED, beaverv1.CallDecision_CALL_DECISION_CANCELLED:
	case beaverv1.CallDecision_CALL_DECISION_BAD_ARGUMENTS, beaverv1.CallDecision_CALL_DECISION_REFUSED,
		beaverv1.CallDecision_CALL_DECISION_UNCONFIRMED, beaverv1.CallDecision_CALL_DECISION_RATE_LIMITED:
		cohort.Refusals++
	default:
		cohort.Errors++
	}
}

func (t *trial) fault() string {
	for _, measure := range []struct {
		verb string
		of   func(*beaverv1.Cohort) uint64
	}{{"failed", (*beaverv1.Cohort).GetErrors}, {"were refused", (*beaverv1.Cohort).GetRefusals}} {
		ours, theirs := measure.of(t.canary), measure.of(t.baseline)
		least, _ := plausibleRates(ours, t.canary.GetCalls())
		if _, most := plausibleRates(theirs, t.baseline.GetCalls()); least > most+margin {
			return fmt.Sprintf("%d of its %d calls %s, against %d of %d on revision %d",
				ours, t.canary.GetCalls(), measure.verb, theirs, t.baseline.GetCalls(), t.baseline.GetRevision())
		}
	}
	return ""
}

// plausibleRates is the Wilson score interval, which stays wide while there are few calls.
func plausibleRates(hits, calls uint64) (least, most float64) {
	if calls == 0 {
		return 0, 1
	}
	const z2 = certainty * certainty
	k, n := float64(hits), float64(calls)
	centre, reach := (k+z2/2)/(n+z2), certainty*math.Sqrt(k*(n-k)/n+z2/4)/(n+z2)
	return centre - reach, centre + reach
}
