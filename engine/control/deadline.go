package control

import (
	"context"
	"sync"
	"time"
)

// deadline is context.WithDeadline, put off until something waits on it or it has
// ended. A call that is refused, cached or answered at once then sets no timer.
type deadline struct {
	parent context.Context
	at     time.Time

	mu     sync.Mutex
	real   context.Context
	cancel context.CancelFunc
	ended  bool
}

// current makes the real context if it is needed, and returns it or else the parent.
func (d *deadline) current(needed bool) context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.real == nil && (needed || d.ended) {
		if d.real, d.cancel = context.WithDeadline(d.parent, d.at); d.ended {
			d.cancel()
		}
	}
	if d.real == nil {
		return d.parent
	}
	return d.real
}

func (d *deadline) Deadline() (time.Time, bool) { return d.current(true).Deadline() }
func (d *deadline) Done() <-chan struct{}       { return d.current(true).Done() }
func (d *deadline) Err() error                  { return d.current(time.Until(d.at) <= 0).Err() }
func (d *deadline) Value(key any) any           { return d.current(false).Value(key) }

func (d *deadline) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended = true; d.cancel != nil {
		d.cancel()
	}
}
