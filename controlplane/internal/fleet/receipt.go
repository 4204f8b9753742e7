package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Receipt collects the answers of the workers that were connected when a change
// was published.
type Receipt []*promise

// promise is one worker's answer to a change, to come.
type promise struct {
	worker   string
	change   Change
	nonce    uint64
	deadline time.Time
	// answer gets the rejections, or is closed if there will be no answer.
	answer chan []*beaverv1.Rejection
}

func (w *worker) promise(change Change, now time.Time, timeout time.Duration) *promise {
	p := &promise{worker: w.name, change: change, nonce: max(w.sent, 1), deadline: now.Add(timeout), answer: make(chan []*beaverv1.Rejection, 1)}
	if len(w.pending) > 0 {
		p.nonce = w.sent + 1
	}
	// A worker that already owes an answer gets no fresh allowance, or one
	// stalled worker would slow every change.
	if w.answered < w.sent {
		p.deadline = w.sentAt.Add(timeout)
	}
	if p.deadline.Before(now) {
		close(p.answer)
	} else if !w.keep(p) {
		w.promises = append(w.promises, p)
	}
	return p
}

// keep gives the promised answer, if the worker has answered that far.
func (w *worker) keep(p *promise) bool {
	if w.answered < p.nonce {
		return false
	}
	var rejections []*beaverv1.Rejection
	for key, rejection := range w.rejected {
		if _, changed := p.change[key]; changed {
			rejections = append(rejections, rejection)
		}
	}
	p.answer <- rejections
	return true
}

// Wait returns once every worker has answered, left or run out of time. Call it once at most.
func (r Receipt) Wait(ctx context.Context) *beaverv1.Delivery {
	slices.SortFunc(r, func(a, b *promise) int { return cmp.Compare(a.worker, b.worker) })
	delivery := new(beaverv1.Delivery)
	for _, p := range r {
		switch rejections, answered := p.wait(ctx); {
		case !answered:
			delivery.Silent = append(delivery.Silent, p.worker)
		case rejections == nil:
			delivery.Accepted = append(delivery.Accepted, p.worker)
		default:
			delivery.Rejected = append(delivery.Rejected, rejections...)
		}
	}
	return delivery
}

func (p *promise) wait(ctx context.Context) (rejections []*beaverv1.Rejection, answered bool) {
	if len(p.answer) > 0 { // It counts even if the deadline passed while others were awaited.
		return <-p.answer, true
	}
	select {
	case rejections, answered = <-p.answer:
	case <-time.After(time.Until(p.deadline)):
	case <-ctx.Done():
	}
	return rejections, answered
}
