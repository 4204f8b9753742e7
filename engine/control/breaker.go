package control

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Health is what one call showed of its upstream.
type Health int

// A call that never reached its upstream, or that its caller gave up, shows nothing.
const (
	Unknown Health = iota
	Healthy
	Failing
)

// HealthOf judges how an exchange ended.
func HealthOf(ctx context.Context, err error) Health {
	failure, known := errors.AsType[*call.Failure](err)
	switch {
	case err == nil:
		return Healthy
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Failing
	case ctx.Err() != nil || !known:
		return Unknown
	case failure.Setback != nil:
		if status := failure.Setback.Status; status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
			return Failing
		}
		return Healthy
	case failure.Kind == call.UpstreamFailed:
		return Healthy
	}
	return Unknown
}

// Breaker stops calls to an upstream that keeps failing. After a while it lets one
// through, whose outcome closes it or opens it again.
type Breaker struct {
	threshold int
	reset     time.Duration

	mu       sync.Mutex
	failures int
	// openUntil is zero while the breaker is closed.
	openUntil time.Time
	onTrial   bool
}

// NewBreaker returns a closed breaker.
func NewBreaker(rule *beaverv1.CircuitBreaker) *Breaker {
	return &Breaker{threshold: int(rule.GetThreshold()), reset: rule.GetResetAfter().AsDuration()}
}

// Admit refuses a call while the breaker is open. A call that it admits must end in Record.
func (b *Breaker) Admit() (trial bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	const refusal = "the call was not sent, because the upstream keeps failing and its circuit breaker is open; "
	switch wait := time.Until(b.openUntil); {
	case b.openUntil.IsZero():
		return false, nil
	case wait > 0:
		return false, call.Failf(call.Unavailable, refusal+"try again in %.0f seconds", math.Ceil(wait.Seconds()))
	case b.onTrial:
		return false, call.Failf(call.Unavailable, refusal+"another call is testing it now")
	}
	b.onTrial = true
	return true, nil
}

// Record counts an admitted call.
func (b *Breaker) Record(trial bool, health Health) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if trial {
		b.onTrial = false
	} else if !b.openUntil.IsZero() {
		return // It began before the breaker opened, and is old news.
	}
	switch health {
	case Healthy:
		b.failures, b.openUntil = 0, time.Time{}
	case Failing:
		if b.failures++; b.failures >= b.threshold {
			b.openUntil = time.Now().Add(b.reset)
		}
	}
}
