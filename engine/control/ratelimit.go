package control

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Bucket hands out turns at an even rate, after a first burst.
//
// Its whole state is the time at which it will be full again. Each turn pushes
// that one interval further, and must wait until it is at most one period away.
type Bucket interface {
	// Reserve returns how long the next turn must wait, and takes that turn unless
	// the wait is longer than patience.
	Reserve(ctx context.Context, patience time.Duration) (time.Duration, error)
}

// Wait blocks until the call's turn, or refuses it at once if that is past its deadline.
func Wait(ctx context.Context, bucket Bucket) error {
	patience := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline)
	}
	wait, err := bucket.Reserve(ctx, patience)
	switch {
	case err != nil:
		return call.Failf(call.Unavailable, "the call was not sent, because the shared rate limit cannot be checked: %v", err)
	case wait > patience:
		return call.Failf(call.RateLimited, "the call was not sent, because of this server's rate limit; its next turn is in %v", wait.Round(time.Second))
	case wait <= 0:
		return nil
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type pace struct{ period, interval time.Duration }

func paceOf(limit *beaverv1.RateLimit) pace {
	period := limit.GetPeriod().AsDuration()
	return pace{period: period, interval: period / time.Duration(max(limit.GetCalls(), 1))}
}

// LocalBucket is a Bucket for one process.
type LocalBucket struct {
	pace
	mu     sync.Mutex
	fullAt time.Time
}

// NewLocalBucket returns a full bucket.
func NewLocalBucket(limit *beaverv1.RateLimit) *LocalBucket {
	return &LocalBucket{pace: paceOf(limit)}
}

// Reserve implements Bucket.
func (b *LocalBucket) Reserve(_ context.Context, patience time.Duration) (time.Duration, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	backlog := max(b.fullAt.Sub(now), 0) + b.interval
	wait := backlog - b.period
	if wait <= patience {
		b.fullAt = now.Add(backlog)
	}
	return wait, nil
}
