package acceptance

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func ifRevision(number uint32) pushOption {
	return func(request *beaverv1.PushRequest) { request.IfRevision = &number }
}

func noWiden(request *beaverv1.PushRequest) { request.NoWiden = true }

func TestRollbackRestoresPolicyAndAccess(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.push(grants("/one"))
	token := r.token("server:s").GetSecret()
	r.push(grants("/two"), public)
	equal(t, r.push(grants("/two"), public).GetUnchanged(), true)
	holds(t, w.getX("").body, "/two")

	rolled := must(r.admin.Rollback(t.Context(), &beaverv1.RollbackRequest{Name: "s"}))
	equal(t, rolled.GetServer().GetRevision(), 3)
	equal(t, w.getX("").status, 401)
	holds(t, w.getX(token).body, "/one")
}

func TestOnlyOneOfRacingConditionalPushesWins(t *testing.T) {
	r := newRig(t)
	r.push(grants("/first"), ifRevision(0))
	var (
		racers sync.WaitGroup
		won    atomic.Int64
	)
	for i := range 8 {
		racers.Go(func() {
			if _, err := r.tryPush(grants(fmt.Sprint("/", i)), ifRevision(1)); err == nil {
				won.Add(1)
			} else {
				failsWith(t, err, codes.Aborted, "is at revision 2")
			}
		})
	}
	racers.Wait()
	equal(t, won.Load(), 1)
}

func TestNoWidenCoversToolsAndCallers(t *testing.T) {
	r := newRig(t)
	issuer, both := newIssuer(t), grants("/x", `can get y { path "/y" }`)
	_, err := r.tryPush(both, noWiden)
	failsWith(t, err, codes.FailedPrecondition, "new tool")
	r.push(both, issuer.signIn("read"))

	for _, wider := range []pushOption{public, issuer.signIn(), newIssuer(t).signIn("read")} {
		_, err = r.tryPush(both, wider, noWiden)
		failsWith(t, err, codes.FailedPrecondition, "callers")
	}
	r.push(both, issuer.signIn("read", "write"), noWiden)
	equal(t, r.push(grants("/x"), noWiden).GetServer().GetRevision(), 3)
	_, err = r.tryPush(both, noWiden)
	failsWith(t, err, codes.FailedPrecondition, "get_y")
}

func TestARejectedRevisionLeavesTheLastGoodOneServing(t *testing.T) {
	r := newRig(t)
	able, unable := r.worker("able", withPublicURL), r.worker("unable")
	r.push(grants("/one"))
	token := r.token("server:s").GetSecret()

	delivery := r.push(grants("/two"), newIssuer(t).signIn()).GetDelivery()
	equal(t, fmt.Sprint(delivery.GetAccepted()), "[able]")
	equal(t, delivery.GetRejected()[0].GetKeptRevision(), 1)
	holds(t, delivery.GetRejected()[0].GetReason(), "--public-url")
	holds(t, able.getX(token).body, "/two")
	holds(t, unable.getX(token).body, "/one")

	// That holds for a worker that never had it, and through a restart.
	r.stop()
	r.resume(2)
	holds(t, r.worker("new").getX(token).body, "/one")
	holds(t, must(r.admin.ListWorkers(t.Context(), nil)), "--public-url")

	equal(t, len(r.push(grants("/three")).GetDelivery().GetAccepted()), 3)
	holds(t, unable.getX(token).body, "/three")
}

func TestTokensDoNotOutliveTheirServer(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.push(grants("/x"))
	r.push(grants("/x"), named("other"))
	single, double := r.token("server:s").GetSecret(), r.token("server:s,other").GetSecret()
	equal(t, w.getX(double).status, 200)

	must(r.admin.RemoveServer(t.Context(), &beaverv1.RemoveServerRequest{Name: "s"}))
	equal(t, w.getX(single).status, 404)
	equal(t, r.push(grants("/x")).GetServer().GetRevision(), 1)
	equal(t, w.getX(single).status, 401)
	equal(t, w.getX(double).status, 403)
	equal(t, send("POST", w.url+"/servers/other/api/get_x", double, "{}").status, 200)
}

func TestAStalledWorkerDelaysNobody(t *testing.T) {
	r := newRig(t, func(config *controlplane.Config) { config.AnswerTimeout = time.Hour })
	w := r.worker("w")
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	stalled := must(beaverv1.NewSyncServiceClient(r.dial("worker.token")).Sync(ctx))
	equal(t, stalled.Send(&beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Hello{Hello: &beaverv1.SyncHello{Name: "stalled"}}}), nil)
	must(stalled.Recv())

	pushes := make(chan *beaverv1.PushResponse, 3)
	for i := range cap(pushes) {
		path := fmt.Sprint("/v", i)
		go func() { pushes <- must(r.tryPush(grants(path), public)) }()
		r.eventually("the other worker has it", func() bool { return strings.Contains(w.getX("").body, path) })
	}
	leave()
	for range cap(pushes) {
		delivery := (<-pushes).GetDelivery()
		equal(t, fmt.Sprint(delivery.GetAccepted(), delivery.GetSilent()), "[w] [stalled]")
	}
}
