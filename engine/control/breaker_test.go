package control_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestBreakerLetsOneTrialThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := control.NewBreaker(&beaverv1.CircuitBreaker{Threshold: 1, ResetAfter: durationpb.New(time.Minute)})
		want := func(admitted, isTrial bool) {
			t.Helper()
			if trial, err := b.Admit(); (err == nil) != admitted || trial != isTrial {
				t.Fatalf("got trial %t and %v", trial, err)
			}
		}
		b.Record(false, control.Failing)
		b.Record(false, control.Healthy) // A call from before it opened.
		want(false, false)

		time.Sleep(time.Minute)
		want(true, true)
		want(false, false)
		b.Record(true, control.Unknown)
		want(true, true)
		b.Record(true, control.Failing)
		time.Sleep(time.Minute - time.Second)
		want(false, false)

		time.Sleep(time.Second)
		want(true, true)
		b.Record(true, control.Healthy)
		want(true, false)
	})
}

func TestRetryDoublesItsWaitOrDoesAsItIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retry := control.Retry{Retry: &beaverv1.Retry{Attempts: 6, Backoff: durationpb.New(time.Second)}}
		var waits []time.Duration
		for attempt, asked := range []string{"", "1", "9", "99999999999", time.Now().Add(62 * time.Second).UTC().Format(http.TimeFormat), ""} {
			start, answer := time.Now(), &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {asked}}}
			if retry.Again(t.Context(), attempt+1, call.Failf(call.UpstreamFailed, "").After(call.Answered(answer))) {
				waits = append(waits, time.Since(start))
			}
		}
		if got := fmt.Sprint(waits); got != "[1s 2s 9s 30s 20s]" {
			t.Error(got)
		}
	})
}
