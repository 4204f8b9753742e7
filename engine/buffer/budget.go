package buffer

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/semaphore"
)

// deposit is what a call claims before its request is sent. Most replies fit.
const deposit = 32 << 10

// ErrBusy means that the budget stayed spent for as long as a call may queue.
var ErrBusy = errors.New("too many reply bytes are in flight")

// ErrTooLarge means that a reply passed its limit. Reading stopped there.
var ErrTooLarge = errors.New("the reply is too large")

// Budget bounds the reply bytes in flight.
//
// A call is turned away only before its request is sent, so that a refusal never
// hides a write that happened. Once admitted it waits for room instead. Readers
// that each hold part of the budget could wait for one another forever, so one
// of them at a time may overdraw it.
type Budget struct {
	bytes     *semaphore.Weighted
	overdraft chan struct{}
	patience  time.Duration
}

// NewBudget returns a budget of size bytes, for which a call queues no longer
// than patience.
func NewBudget(size int64, patience time.Duration) *Budget {
	return &Budget{
		bytes:     semaphore.NewWeighted(max(size, deposit)),
		overdraft: make(chan struct{}, 1),
		patience:  patience,
	}
}

// Claim is one call's share of a Budget, and the buffer that holds its reply.
type Claim struct {
	budget    *Budget
	held      int64
	overdrawn bool
	buffer    *Buffer
}

// Admit waits until there is room for one more call.
func (b *Budget) Admit(ctx context.Context) (*Claim, error) {
	if !b.bytes.TryAcquire(deposit) {
		ctx, cancel := context.WithTimeout(ctx, b.patience)
		defer cancel()
		if b.bytes.Acquire(ctx, deposit) != nil {
			return nil, ErrBusy
		}
	}
	return &Claim{budget: b, held: deposit}, nil
}

// Grow waits until the claim covers size bytes.
func (c *Claim) Grow(ctx context.Context, size int64) error {
	if size <= c.held || c.overdrawn {
		return nil
	}
	if c.budget.bytes.TryAcquire(size - c.held) {
		c.held = size
		return nil
	}
	select {
	case c.budget.overdraft <- struct{}{}:
		c.overdrawn = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ReadAll reads r to its end, or fails with ErrTooLarge past limit bytes.
// expected is the length that the sender announced, or -1. The bytes are valid
// until Release.
func (c *Claim) ReadAll(ctx context.Context, r io.Reader, expected, limit int64) ([]byte, error) {
	if expected > limit {
		return nil, ErrTooLarge
	}
	var read []byte
	// One spare byte lets a read report the end without another round of growth.
	for room := max(expected+1, 1<<smallestClass); ; room = min(4*room, limit+1) {
		var err error
		if read, err = c.Extend(ctx, read, int(room)); err != nil {
			return nil, err
		}
		for len(read) < int(room) {
			n, err := r.Read(read[len(read):room])
			switch read = read[:len(read)+n]; {
			case int64(len(read)) > limit:
				return nil, ErrTooLarge
			case errors.Is(err, io.EOF):
				return read, nil
			case err != nil:
				return nil, err
			}
		}
	}
}

// Extend returns a copy of held with room for size bytes, which is valid until the
// next Extend or Release.
func (c *Claim) Extend(ctx context.Context, held []byte, size int) ([]byte, error) {
	if err := c.Grow(ctx, int64(size)); err != nil {
		return nil, err
	}
	larger := Get(size)
	larger.Bytes = append(larger.Bytes, held...)
	if c.buffer != nil {
		c.buffer.Release()
	}
	c.buffer = larger
	return larger.Bytes, nil
}

// Release gives back the share and the buffer.
func (c *Claim) Release() {
	if c.buffer != nil {
		c.buffer.Release()
	}
	if c.overdrawn {
		<-c.budget.overdraft
	}
	c.budget.bytes.Release(c.held)
}
