package control

import (
	"context"
	"net/http"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxRetryWait bounds each wait, whatever an upstream asks for.
const maxRetryWait = 30 * time.Second

// Retry decides whether, and when, a request that failed is sent again.
type Retry struct{ *beaverv1.Retry }

// Again waits for the time to follow the given attempt, counted from 1, with
// another. It reports false if there is to be none.
func (r Retry) Again(ctx context.Context, attempt int, err error) bool {
	setback := call.SetbackOf(err)
	if attempt >= int(r.GetAttempts()) || setback == nil || !r.worthRepeating(setback) {
		return false
	}
	backoff := min(r.GetBackoff().AsDuration(), maxRetryWait) << min(attempt-1, 16)
	wait := min(max(backoff, setback.RetryAfter), maxRetryWait)
	// The upstream's own words are more use to a caller than a timeout would be.
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= wait {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r Retry) worthRepeating(setback *call.Setback) bool {
	switch setback.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	case 0, http.StatusBadGateway, http.StatusGatewayTimeout:
		// The upstream may have acted, and only its answer been lost.
		return setback.Unsent || !r.GetWrites()
	}
	return false
}
