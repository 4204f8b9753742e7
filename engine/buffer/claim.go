package buffer

import (
	"context"
	"errors"
	"io"
)

// ErrTooLarge means that a reply passed its limit. Reading stopped there.
var ErrTooLarge = errors.New("the reply is too large")

// Claim is one call's part of a Budget, and the buffer that holds its reply.
type Claim struct {
	budget *Budget
	share  *share
	// bound is the narrowest share that limits the claim, or nil. The claim has the
	// overdraft of each one below it.
	bound  *share
	held   int64
	buffer *Buffer
}

// Grow waits until the claim covers size bytes.
func (c *Claim) Grow(ctx context.Context, size int64) error {
	if size <= c.held || c.bound == nil {
		return nil
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.take(size) {
		return nil
	}
	return b.wait(ctx, &c.share.growing, c, size)
}

// take makes the claim cover size bytes, if it can at once. Overdrafts are taken
// narrowest first, so no two claims ever wait for each other's.
func (c *Claim) take(size int64) bool {
	more := size - c.held
	if c.held == 0 && c.share.held > 0 && c.share.room() < more {
		return false
	}
	for ; c.held > 0 && c.bound.room() < more; c.bound = c.bound.parent {
		if c.bound.overdrawn {
			return false
		}
		if c.bound.overdrawn = true; c.bound.parent == nil {
			c.bound = nil
			return true // It is not counted, so the others keep what room there is.
		}
	}
	c.share.add(more)
	c.held = size
	return true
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

// Release gives back the bytes and the buffer.
func (c *Claim) Release() {
	if c.buffer != nil {
		c.buffer.Release()
	}
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.budget.dismiss(c)
}
