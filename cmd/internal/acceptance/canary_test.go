package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func canary(percent uint32) pushOption {
	return func(request *beaverv1.PushRequest) { request.CanaryPercent = percent }
}

func (r *rig) workers(count int) (all []worker) {
	for i := range count {
		all = append(all, r.worker(fmt.Sprint("w", i)))
	}
	return all
}

func (r *rig) rollout() *beaverv1.GetRolloutResponse {
	return must(r.admin.GetRollout(r.t.Context(), &beaverv1.GetRolloutRequest{Name: "s"}))
}

// serving calls each worker once, and counts those whose reply holds the text.
func serving(all []worker, text string) (count int) {
	for _, w := range all {
		if strings.Contains(w.getX("").body, text) {
			count++
		}
	}
	return count
}

func TestACanaryGoesToItsShareUntilItEnds(t *testing.T) {
	r := newRig(t)
	all := r.workers(4)
	_, err := r.tryPush(grants("/old"), public, canary(10))
	failsWith(t, err, codes.Aborted, "is new")
	r.push(grants("/old"), public)

	for _, step := range []struct {
		percent uint32
		workers int
	}{{10, 1}, {99, 3}, {50, 2}} {
		equal(t, r.push(grants("/new"), public, canary(step.percent)).GetServer().GetRevision(), 2)
		equal(t, serving(all, "/new"), step.workers)
	}
	r.eventually("the calls are counted", func() bool {
		status := r.rollout()
		return status.GetCanary().GetCalls() == 6 && status.GetBaseline().GetCalls() == 6
	})
	_, err = r.tryPush(grants("/other"), ifRevision(1))
	failsWith(t, err, codes.Aborted, "is at revision 2")

	chosen := fmt.Sprint(r.rollout().GetCanary().GetWorkers())
	r.stop()
	r.resume(4)
	equal(t, fmt.Sprint(r.rollout().GetCanary().GetWorkers()), chosen)

	must(r.admin.AbortRollout(t.Context(), &beaverv1.AbortRolloutRequest{Name: "s"}))
	equal(t, serving(all, "/old"), 4)
	_, err = r.admin.PromoteRollout(t.Context(), &beaverv1.PromoteRolloutRequest{Name: "s"})
	failsWith(t, err, codes.Aborted, "no canary")

	r.push(grants("/newer"), public, canary(25))
	must(r.admin.PromoteRollout(t.Context(), &beaverv1.PromoteRolloutRequest{Name: "s"}))
	equal(t, serving(all, "/newer"), 4)
	must(r.admin.Rollback(t.Context(), &beaverv1.RollbackRequest{Name: "s"})) // It passes over the aborted one.
	equal(t, serving(all, "/old"), 4)
}

func TestACanaryThatLeavesIsReplaced(t *testing.T) {
	r := newRig(t)
	all := r.workers(3)
	r.push(grants("/old"), public)
	r.push(grants("/new"), public, canary(10))
	equal(t, serving(all[:1], "/new"), 1)
	all[0].stop()
	r.eventually("another worker has the canary", func() bool { return serving(all[1:], "/new") == 1 })
}

func TestAClearlyWorseCanaryIsAbortedUnattended(t *testing.T) {
	for reason, guardfile := range map[string]string{"failed": grants("/broken"), "were refused": grants("/x/{id}")} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			all := r.workers(2)
			r.push(grants("/old"), public)
			r.push(guardfile, public, canary(50))
			r.eventually("both serve the old revision", func() bool { return serving(all, "/old") == 2 })
			holds(t, r.rollout().GetRollout().GetReason(), "calls "+reason+", against 0 of")
			equal(t, r.audit(&beaverv1.ListAuditRequest{Action: "abort"})[0].GetActor(), "control plane")
		})
	}
}

func TestARejectedCanaryIsAborted(t *testing.T) {
	r := newRig(t)
	all := r.workers(2)
	r.push(grants("/old"), public)
	rollout := r.push(grants("/new"), newIssuer(t).signIn(), canary(50)).GetRollout()
	equal(t, rollout.GetState(), beaverv1.RolloutState_ROLLOUT_STATE_ABORTED)
	holds(t, rollout.GetReason(), "w0 rejected it", "--public-url")
	equal(t, serving(all, "/old"), 2)
}
