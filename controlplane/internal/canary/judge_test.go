package canary

import (
	"math/rand/v2"
	"testing"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// aborts counts how many of 100 trials end in a verdict within 5,000 calls, a tenth of them on the canary.
func aborts(baselineRate, canaryRate float64) (count int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var judge Judge
		judge.Follow("s", &beaverv1.StoredServer{Rollout: &beaverv1.Rollout{
			State: beaverv1.RolloutState_ROLLOUT_STATE_RUNNING, Canary: &beaverv1.Revision{Revision: 2, Replaces: 1},
		}})
		report := make([]*beaverv1.CallRecord, 10)
		for i := range report {
			report[i] = &beaverv1.CallRecord{Server: "s", Revision: 1}
		}
		report[0].Revision = 2
		for range 500 {
			for _, call := range report {
				call.Decision = beaverv1.CallDecision_CALL_DECISION_OK
				if random.Float64() < [...]float64{1: baselineRate, 2: canaryRate}[call.GetRevision()] {
					call.Decision = beaverv1.CallDecision_CALL_DECISION_UPSTREAM_FAILED
				}
			}
			if judge.Count(report) != nil {
				count++
				break
			}
		}
	}
	return count
}

func TestOnlyAClearRiseAborts(t *testing.T) {
	for _, test := range []struct {
		baseline, canary float64
		want             int
	}{{0.01, 0.01, 0}, {0.3, 0.3, 0}, {1, 1, 0}, {0.3, 0.1, 0}, {0.01, 0.15, 100}, {0.3, 0.6, 100}} {
		if got := aborts(test.baseline, test.canary); got != test.want {
			t.Errorf("%+v: %d of 100 were aborted", test, got)
		}
	}
}
