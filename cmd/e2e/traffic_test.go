//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// Traffic is callers of both eras reading an issue without pause. One failed call
// fails the test.
type traffic struct {
	calls atomic.Int64
	stop  func()
}

func startTraffic(t *testing.T, to target) *traffic {
	t.Helper()
	var (
		callers sync.WaitGroup
		stopped atomic.Bool
	)
	load := &traffic{stop: func() { stopped.Store(true); callers.Wait() }}
	for _, c := range []client{goLegacy, goModern, goLegacy, goModern} {
		s := c.connect(t, to)
		callers.Go(func() {
			for !stopped.Load() {
				got, err := tryCall[issue](context.Background(), s, "get_issue", widgets(args{"index": "1"}))
				if err != nil || got.Title != firstIssueTitle {
					t.Errorf("a call under load gave %+v, %v", got, err)
					stopped.Store(true)
				}
				load.calls.Add(1)
			}
		})
	}
	return load
}

// flow waits for enough further calls to have crossed both workers many times.
func (load *traffic) flow(t *testing.T) {
	t.Helper()
	goal := load.calls.Load() + 40
	eventually(t, func() error {
		if calls := load.calls.Load(); calls < goal && !t.Failed() {
			return fmt.Errorf("%d calls, want %d", calls, goal)
		}
		return nil
	})
}
