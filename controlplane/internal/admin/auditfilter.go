package admin

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The kinds of record.
const (
	kindChange  = "change"
	kindCall    = "call"
	kindDropped = "dropped"
)

// decisions spells each CallDecision, by its number.
var decisions = func() []string {
	names := make([]string, len(beaverv1.CallDecision_name))
	for number, name := range beaverv1.CallDecision_name {
		names[number] = strings.ToLower(strings.TrimPrefix(name, "CALL_DECISION_"))
	}
	return names
}()

func recordsOf(batch *beaverv1.CallBatch) []*beaverv1.AuditRecord {
	at := func(micros int64) *timestamppb.Timestamp { return timestamppb.New(time.UnixMicro(micros)) }
	records := make([]*beaverv1.AuditRecord, 0, len(batch.GetCalls())+1)
	for _, call := range batch.GetCalls() {
		record := &beaverv1.AuditRecord{
			Time: at(call.GetUnixMicros()), Kind: kindCall, Actor: call.GetCaller(), Action: call.GetTool(),
			Server: call.GetServer(), Revision: call.GetRevision(), Worker: batch.GetWorker(),
			Decision: decisions[0], DurationMs: float64(call.GetDurationMicros()) / 1000,
		}
		if number := uint(call.GetDecision()); number < uint(len(decisions)) {
			record.Decision = decisions[number]
		}
		records = append(records, record)
	}
	if batch.GetDropped() > 0 {
		records = append(records, &beaverv1.AuditRecord{
			Time: at(batch.GetSentUnixMicros()), Kind: kindDropped, Worker: batch.GetWorker(), Dropped: batch.GetDropped(),
		})
	}
	return records
}

type filter struct{ *beaverv1.ListAuditRequest }

func (f filter) check() error {
	switch {
	case f.GetLimit() > maxAuditLimit:
		return invalid("the limit is %d at most", maxAuditLimit)
	case !slices.Contains([]string{"", kindChange, kindCall, kindDropped}, f.GetKind()):
		return invalid("%.40q is not a kind; choose from %s, %s, %s", f.GetKind(), kindChange, kindCall, kindDropped)
	case f.GetDecision() != "" && !slices.Contains(decisions, f.GetDecision()):
		return invalid("%.40q is not a decision; choose from %s", f.GetDecision(), strings.Join(decisions[1:], ", "))
	}
	return nil
}

// mayMatch reports whether the journal of that kind is worth reading.
func (f filter) mayMatch(kind string) bool {
	return f.GetKind() == "" || (f.GetKind() == kindChange) == (kind == kindChange)
}

func (f filter) matches(record *beaverv1.AuditRecord) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	if f.GetSince() != nil && record.GetTime().AsTime().Before(f.GetSince().AsTime()) {
		return false
	}
	if record.GetKind() == kindDropped { // Any call that was dropped might have matched.
		return f.mayMatch(kindDropped)
	}
	actor := record.GetActor()
	return is(f.GetKind(), record.GetKind()) && is(f.GetAction(), record.GetAction()) &&
		is(f.GetServer(), record.GetServer()) && is(f.GetDecision(), record.GetDecision()) &&
		(is(f.GetActor(), actor) || strings.HasPrefix(actor, f.GetActor()+"/") || strings.HasSuffix(actor, "/"+f.GetActor()))
}
