package store

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// clock admits calls at times that a test chooses.
type clock struct {
	*Store
	t     *testing.T
	calls int
}

func newClock(t *testing.T) *clock {
	s, err := Open(filepath.Join(t.TempDir(), "store"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &clock{Store: s, t: t}
}

func at(text string) *timestamppb.Timestamp {
	parsed, _ := time.Parse(time.DateTime, text)
	return timestamppb.New(parsed)
}

func (c *clock) admit(now string, call *beaverv1.AdmitCallRequest, budgets ...*beaverv1.LayerBudget) *beaverv1.AdmitCallResponse {
	c.calls++
	id := strconv.Itoa(c.calls)
	outcome, err := c.Apply(&beaverv1.StoreCommand{
		Sealed: []*beaverv1.SealedValue{{Label: HoldLabel(id)}},
		Kind:   &beaverv1.StoreCommand_Admit{Admit: &beaverv1.AdmitCommand{Call: call, Id: id, Now: at(now), Budgets: budgets}},
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return outcome.Verdict
}

func TestAnApprovalExpiresAfterADay(t *testing.T) {
	c, call := newClock(t), &beaverv1.AdmitCallRequest{Agent: "org/desk", Ask: "Why."}
	approve := func(id, now string) error {
		_, err := c.Apply(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_Decide{Decide: &beaverv1.DecideCommand{Agent: "org/desk", Id: id, Decision: Approved, Now: at(now)}}})
		return err
	}
	first := c.admit("2027-01-04 12:00:00", call).GetHeld()
	if approve(first, "2027-01-05 12:00:00") == nil || approve(first, "2027-01-05 11:59:59") != nil {
		t.Error("it can be approved for a day, and no longer")
	}
	second := c.admit("2027-01-05 12:00:00", call).GetHeld()
	if labels, _ := c.Labels("hold/"); second == "" || second == first || len(labels) != 1 {
		t.Errorf("an expired approval was kept: %q, %v", second, labels)
	}
}

func TestBudgetsStartAfreshEachPeriod(t *testing.T) {
	for per, times := range map[beaverv1.Period][3]string{
		beaverv1.Period_PERIOD_DAY:   {"2027-01-04 00:00:00", "2027-01-04 23:59:59", "2027-01-05 00:00:00"},
		beaverv1.Period_PERIOD_WEEK:  {"2027-01-04 00:00:00", "2027-01-10 23:59:59", "2027-01-11 00:00:00"},
		beaverv1.Period_PERIOD_MONTH: {"2027-01-01 00:00:00", "2027-01-31 23:59:59", "2027-02-01 00:00:00"},
	} {
		c, budget := newClock(t), &beaverv1.LayerBudget{Subject: "org", Budget: &beaverv1.Budget{LimitMicros: 1, Per: per, Deny: true}}
		for i, now := range times {
			if verdict := c.admit(now, &beaverv1.AdmitCallRequest{Agent: "org/desk", CostMicros: 5}, budget); (verdict.GetRefused() != "") != (i == 1) {
				t.Errorf("%v, at %s: %v", per, now, verdict)
			}
		}
	}
}

func TestOnlyPendingCallsFillAnAgentsLimit(t *testing.T) {
	c := newClock(t)
	c.db.NoSync = true
	hold := func(i int) *beaverv1.AdmitCallResponse {
		return c.admit(fmt.Sprintf("2027-01-04 12:%02d:%02d", i/60, i%60), &beaverv1.AdmitCallRequest{Agent: "org/desk", Ask: "Why.", Digest: fmt.Append(nil, i)})
	}
	for i := range maxHolds + 10 {
		denial := &beaverv1.DecideCommand{Agent: "org/desk", Id: hold(i).GetHeld(), Decision: Rejected, Now: at("2027-01-04 13:00:00")}
		if _, err := c.Apply(&beaverv1.StoreCommand{Kind: &beaverv1.StoreCommand_Decide{Decide: denial}}); err != nil {
			t.Fatal(i, err)
		}
	}
	for i := range maxHolds + 1 {
		if verdict := hold(1000 + i); (verdict.GetHeld() != "") != (i < maxHolds) {
			t.Fatal(i, verdict)
		}
	}
	if labels, _ := c.Labels("hold/"); len(labels) != 2*maxHolds {
		t.Errorf("%d calls are kept", len(labels))
	}
}
