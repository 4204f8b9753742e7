package fleet

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	reportInterval = 250 * time.Millisecond
	reportTimeout  = 10 * time.Second
	// lastReportTimeout is how long a stopping worker tries to hand in what it has.
	lastReportTimeout = 2 * time.Second

	batchCalls = 2048
	// maxBatches bounds what is remembered while the control plane is away.
	maxBatches = 64
)

var decisions = map[call.Kind]beaverv1.CallDecision{
	call.BadArguments:      beaverv1.CallDecision_CALL_DECISION_BAD_ARGUMENTS,
	call.Refused:           beaverv1.CallDecision_CALL_DECISION_REFUSED,
	call.NeedsConfirmation: beaverv1.CallDecision_CALL_DECISION_UNCONFIRMED,
	call.RateLimited:       beaverv1.CallDecision_CALL_DECISION_RATE_LIMITED,
	call.UpstreamFailed:    beaverv1.CallDecision_CALL_DECISION_UPSTREAM_FAILED,
	call.Unavailable:       beaverv1.CallDecision_CALL_DECISION_UNAVAILABLE,
	call.Overloaded:        beaverv1.CallDecision_CALL_DECISION_OVERLOADED,
	call.TimedOut:          beaverv1.CallDecision_CALL_DECISION_TIMED_OUT,
	call.Cancelled:         beaverv1.CallDecision_CALL_DECISION_CANCELLED,
	call.Internal:          beaverv1.CallDecision_CALL_DECISION_INTERNAL,
}

// auditor gathers calls in batches, and reports them apart from any call.
type auditor struct {
	client beaverv1.BrokerServiceClient
	worker string
	log    *slog.Logger

	mu      sync.Mutex
	batches []*beaverv1.CallBatch
	// unsent is the batch that was tried last, which goes again as it is.
	unsent *beaverv1.CallBatch
}

// observeAfter returns an observer that also tells the one given, if any.
func (a *auditor) observeAfter(other func(pipeline.Event)) func(pipeline.Event) {
	if other == nil {
		return a.observe
	}
	return func(event pipeline.Event) { other(event); a.observe(event) }
}

func (a *auditor) observe(event pipeline.Event) {
	record := &beaverv1.CallRecord{
		UnixMicros: event.Start.UnixMicro(), DurationMicros: event.Duration.Microseconds(),
		Server: event.Server.Name, Revision: event.Server.Revision, Caller: event.Caller,
		Decision: beaverv1.CallDecision_CALL_DECISION_OK,
	}
	if event.Known {
		record.Tool = strings.ToValidUTF8(event.Tool, "")
	}
	if failure := event.Result.Failure; failure != nil {
		if record.Decision = decisions[failure.Kind]; failure.Hold != nil {
			record.Decision = beaverv1.CallDecision_CALL_DECISION_ASKED
		}
	} else if event.Result.Question != nil {
		record.Decision = beaverv1.CallDecision_CALL_DECISION_ASKED
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if count := len(a.batches); count == 0 || count < maxBatches && len(a.batches[count-1].Calls) == batchCalls {
		a.batches = append(a.batches, new(beaverv1.CallBatch))
	}
	if open := a.batches[len(a.batches)-1]; len(open.Calls) < batchCalls {
		open.Calls = append(open.Calls, record)
	} else {
		open.Dropped++
	}
}

// report sends batches until ctx ends, and then what is left.
func (a *auditor) report(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(reportInterval):
			_ = a.flush(ctx, reportTimeout) // It is tried again, and the follower logs an outage.
		case <-ctx.Done():
		}
	}
	if err := a.flush(context.WithoutCancel(ctx), lastReportTimeout); err != nil {
		var lost uint64
		for ; a.unsent != nil; a.unsent = a.take() {
			lost += uint64(len(a.unsent.GetCalls())) + a.unsent.GetDropped()
		}
		a.log.Error("calls are missing from the audit", "dropped", lost, "reason", err.Error())
	}
}

// flush sends the batches that there are now, and leaves later ones to fill.
func (a *auditor) flush(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	a.mu.Lock()
	waiting := len(a.batches)
	a.mu.Unlock()
	for a.unsent != nil || waiting > 0 {
		if a.unsent == nil {
			a.unsent, waiting = a.take(), waiting-1
		}
		if _, err := a.client.ReportCalls(ctx, &beaverv1.ReportCallsRequest{Batch: a.unsent}); err != nil {
			return err
		}
		a.unsent = nil
	}
	return nil
}

func (a *auditor) take() *beaverv1.CallBatch {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.batches) == 0 {
		return nil
	}
	batch := a.batches[0]
	a.batches[0], a.batches = nil, a.batches[1:]
	batch.Id, batch.Worker, batch.SentUnixMicros = rand.Text(), a.worker, time.Now().UnixMicro()
	return batch
}
