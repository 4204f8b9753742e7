package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (r *rig) audit(request *beaverv1.ListAuditRequest) []*beaverv1.AuditRecord {
	return must(r.admin.ListAudit(r.t.Context(), request)).GetRecords()
}

func summary(records []*beaverv1.AuditRecord) string {
	var lines []string
	for _, record := range records {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(record.GetAction(), "@", record.GetRevision(), " ", record.GetDecision())))
	}
	return strings.Join(lines, ", ")
}

func TestTheAuditHasEachChangeAndCallButNoArgument(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	guardfile := grants("/x/{id}", `restrict id matches "planted-*"`, `can get y { path "/broken" }`)
	r.push(guardfile)
	r.push(guardfile)
	_, _ = r.tryPush(grants("/refused"), ifRevision(7))
	token := r.token("server:s")
	for _, call := range []string{`"get_x","arguments":{"id":"planted-1"}`, `"get_x","arguments":{"id":"planted"}`, `"get_y"`, `"planted"`} {
		send("POST", w.url+"/servers/s/mcp", token.GetSecret(), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":`+call+`}}`)
	}
	w.stop() // It reports before it goes.

	everything := r.audit(nil)
	equal(t, summary(everything), "push@1, token create@0, get_x@1 ok, get_x@1 refused, get_y@1 upstream_failed, @1 bad_arguments")
	equal(t, strings.Contains(fmt.Sprint(everything), "planted"), false)
	equal(t, everything[2].GetActor(), "test/"+token.GetId())
	equal(t, everything[2].GetDurationMs() > 0, true)
	for want, filter := range map[string]*beaverv1.ListAuditRequest{
		"push@1, token create@0":                    {Kind: "change"},
		"get_x@1 refused":                           {Decision: "refused", Actor: token.GetId()},
		"get_x@1 ok, get_x@1 refused":               {Action: "get_x", Actor: "test"},
		"get_y@1 upstream_failed, @1 bad_arguments": {Limit: 2},
		"@1 bad_arguments":                          {Since: everything[5].GetTime()},
		"":                                          {Server: "other"},
	} {
		equal(t, summary(r.audit(filter)), want)
	}
}

func TestFollowingTheAuditMissesNothingAcrossAnOutage(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.push(grants("/x"), public)
	request := &beaverv1.ListAuditRequest{Kind: "call", Limit: 1, Wait: true}
	request.Cursor = must(r.admin.ListAudit(t.Context(), request)).GetCursor()

	w.getX("")
	r.stop()
	for range 5 {
		equal(t, w.getX("").status, 200)
	}
	r.resume(1)
	w.getX("")
	for seen := 0; seen < 7; {
		page := must(r.admin.ListAudit(t.Context(), request))
		seen, request.Cursor = seen+len(page.GetRecords()), page.GetCursor()
	}
	w.stop()
	equal(t, len(r.audit(&beaverv1.ListAuditRequest{Kind: "call", Cursor: "start"})), 7)
}

func TestTheAuditKeepsItsNewestCallsWithinItsLimit(t *testing.T) {
	r := newRig(t, func(config *controlplane.Config) { config.AuditBytes = 400 })
	broker := beaverv1.NewBrokerServiceClient(r.dial("worker.token"))
	report := func(id string, sent time.Time) {
		must(broker.ReportCalls(t.Context(), &beaverv1.ReportCallsRequest{Batch: &beaverv1.CallBatch{
			Id: id, SentUnixMicros: sent.UnixMicro(), Calls: []*beaverv1.CallRecord{{Tool: id, Decision: beaverv1.CallDecision_CALL_DECISION_OK}},
		}}))
	}
	report("old", time.Now().AddDate(-1, 0, 0))
	r.eventually("the old batch is gone", func() bool { return len(r.audit(nil)) == 0 })
	for _, id := range []string{"a", "b", "c", "d", "d"} {
		report(id, time.Now())
	}
	r.eventually("two batches are left", func() bool { return len(r.audit(nil)) == 2 })
	holds(t, summary(r.audit(nil)), "c@0", "d@0")
}
