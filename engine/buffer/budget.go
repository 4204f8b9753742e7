package buffer

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

// deposit is what a call claims before its request is sent. Most replies fit.
const deposit = 32 << 10

// ErrBusy means that there was no room for as long as a call may queue.
var ErrBusy = errors.New("too many bytes are in flight")

// Budget bounds the bytes in flight, and keeps any one tenant from holding them all.
//
// A call is turned away only before its request is sent, so that a refusal never
// hides a write that happened. Once admitted it waits for room instead. Readers
// that each hold part of a share could wait for one another forever, so one of
// them at a time may overdraw it. A tenant that holds nothing is always admitted.
type Budget struct {
	patience time.Duration

	mu    sync.Mutex
	whole share
	// crowded holds the shares that calls are waiting on.
	crowded map[*share]struct{}
	// spare shares save an allocation for each call of a tenant that is often idle.
	spare []*share
}

// NewBudget returns a budget of size bytes, for which a call queues no longer
// than patience.
func NewBudget(size int64, patience time.Duration) *Budget {
	return &Budget{patience: patience, whole: share{size: size}, crowded: map[*share]struct{}{}}
}

// Admit waits until there is room for one more call. tenant says whose it is, from
// the widest group to the narrowest. Empty names are passed over.
func (b *Budget) Admit(ctx context.Context, tenant ...string) (*Claim, error) {
	c := &Claim{budget: b}
	b.mu.Lock()
	defer b.mu.Unlock()
	c.share = b.join(tenant)
	if c.bound = c.share; c.share.entering.Len() == 0 && c.take(deposit) {
		return c, nil
	}
	ctx, cancel := context.WithTimeout(ctx, b.patience)
	defer cancel()
	if b.wait(ctx, &c.share.entering, c, deposit) != nil {
		b.dismiss(c)
		return nil, ErrBusy
	}
	return c, nil
}

// waiter is a claim that is to cover size bytes.
type waiter struct {
	claim  *Claim
	size   int64
	served chan struct{}
}

// wait gives up the lock until the claim covers size bytes, or ctx ends.
func (b *Budget) wait(ctx context.Context, queue *list.List, c *Claim, size int64) error {
	w := &waiter{c, size, make(chan struct{})}
	place := queue.PushBack(w)
	if c.bound != c.share { // The others are waiting for its overdraft.
		queue.MoveToFront(place)
	}
	b.crowded[c.share] = struct{}{}
	b.mu.Unlock()
	select {
	case <-w.served:
	case <-ctx.Done():
	}
	b.mu.Lock()
	select {
	case <-w.served:
		return nil
	default:
		queue.Remove(place)
		return ctx.Err()
	}
}

// dismiss takes back all that a claim has, and hands it to those that wait.
func (b *Budget) dismiss(c *Claim) {
	c.share.add(-c.held)
	for s := c.share; s != c.bound; s = s.parent {
		s.overdrawn = false
	}
	for s := range b.crowded {
		if serve(&s.growing)+serve(&s.entering) == 0 {
			delete(b.crowded, s)
		}
	}
	b.leave(c.share)
}

// serve lets waiters go on, in their order, and returns how many are left.
func serve(queue *list.List) int {
	for first := queue.Front(); first != nil; first = queue.Front() {
		w := first.Value.(*waiter)
		if !w.claim.take(w.size) {
			break
		}
		queue.Remove(first)
		close(w.served)
	}
	return queue.Len()
}
