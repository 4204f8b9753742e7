package wire

import (
	"errors"
	"os"
	"sync"
	"time"
)

// deadline is that of a connection's reads, or of its writes. It is moved many times in
// a request, nearly always to a later time. So the socket keeps an earlier one, and is
// told of the change only if that passes.
type deadline struct {
	apply func(time.Time) error

	mu              sync.Mutex
	wanted, applied time.Time
	// busy is set while the socket may be waiting.
	busy bool

	// changed wakes passesWithin. Its timer is not stopped, and so serves many requests.
	changed sync.Cond
	ticking bool
}

func (d *deadline) init(apply func(time.Time) error) { d.apply, d.changed.L = apply, &d.mu }

func (d *deadline) set(t time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; d.busy {
		d.applyIfEarlier()
	}
	d.changed.Signal()
}

func (d *deadline) applyIfEarlier() {
	if !d.wanted.IsZero() && (d.applied.IsZero() || d.wanted.Before(d.applied)) {
		d.applyWanted()
	}
}

func (d *deadline) applyWanted() {
	d.applied = d.wanted
	_ = d.apply(d.wanted) // A closed socket fails its next use too.
}

// do uses the socket, and does so again if a deadline that had been moved cut that short.
func (d *deadline) do(use func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.applyIfEarlier(); ; d.applyWanted() {
		d.busy = true
		d.mu.Unlock()
		err := use()
		d.mu.Lock()
		if d.busy = false; !errors.Is(err, os.ErrDeadlineExceeded) || d.hasPassed() {
			return err
		}
	}
}

func (d *deadline) hasPassed() bool { return !d.wanted.IsZero() && time.Until(d.wanted) <= 0 }

// passesWithin waits, for no longer than delay, until there is a deadline. It reports whether that has passed.
func (d *deadline) passesWithin(delay time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.ticking {
		d.ticking = true
		time.AfterFunc(delay, d.tick)
	}
	for d.ticking && d.wanted.IsZero() {
		d.changed.Wait()
	}
	return d.hasPassed()
}

func (d *deadline) tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ticking = false
	d.changed.Signal()
}
