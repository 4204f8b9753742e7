package buffer

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	testBudget = 256 << 20
	largest    = 16 << 20
)

// hoard has a tenant make calls of that size, and hold on to what they get until the test ends.
func hoard(t *testing.T, b *Budget, calls int, size int64, tenant ...string) {
	for range calls {
		go func() {
			if claim, err := b.Admit(t.Context(), tenant...); err == nil {
				_ = claim.Grow(t.Context(), size)
				<-t.Context().Done()
				claim.Release()
			}
		}()
	}
	synctest.Wait()
}

func TestATenantThatHoardsDelaysNoOther(t *testing.T) {
	hoarder := []string{"server", "user", "agent"}
	for name, other := range map[string][]string{
		"server": {"other", "user", "agent"}, "user": {"server", "other", "agent"}, "agent": {"server", "user", "other"},
	} {
		for size, calls := range map[int64]int{deposit: testBudget / deposit, largest: 40} {
			synctest.Test(t, func(t *testing.T) {
				b, start := NewBudget(testBudget, time.Second), time.Now()
				hoard(t, b, calls, size, hoarder...)
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				for range 16 {
					claim, err := b.Admit(ctx, other...)
					if err != nil || claim.Grow(ctx, 1<<20) != nil || time.Since(start) > 0 {
						t.Fatalf("another %s waited %v behind calls of %d bytes: %v", name, time.Since(start), size, err)
					}
					defer claim.Release()
				}
			})
		}
	}
}

func TestATenantOverItsShareWaitsAndIsThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := NewBudget(testBudget, time.Second), time.Now()
		hoard(t, b, 40, largest, "server")
		if _, err := b.Admit(t.Context(), "server"); !errors.Is(err, ErrBusy) || time.Since(start) != time.Second {
			t.Errorf("after %v it got %v", time.Since(start), err)
		}
	})
}

func TestAReaderGoesOnOnceThereIsRoomThoughTheOverdraftIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(largest, time.Second)
		brief, _ := b.Admit(t.Context())
		reader, _ := b.Admit(t.Context())
		_ = brief.Grow(t.Context(), largest/2)
		hoard(t, b, 1, largest)
		time.AfterFunc(time.Second, brief.Release)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if start := time.Now(); reader.Grow(ctx, largest/2) != nil || time.Since(start) != time.Second {
			t.Errorf("it waited %v", time.Since(start))
		}
	})
}

// A deadlock fails this too, since synctest reports it.
func TestAnyMixOfCallsEndsWithinTheBudgetAndLeavesNothing(t *testing.T) {
	const size, most, tenants = 4 << 20, 3 << 20, 1 + 3 + 9
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(size, time.Second)
		var calls sync.WaitGroup
		for i := range uint64(2000) {
			random := rand.New(rand.NewPCG(1, i))
			calls.Go(func() {
				pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
				pause(20 * time.Second)
				ctx := t.Context()
				if i%4 == 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, 30*time.Millisecond)
					defer cancel()
				}
				claim, err := b.Admit(ctx, []string{strconv.Itoa(random.IntN(3)), strconv.Itoa(random.IntN(3))}[:random.IntN(3)]...)
				if err != nil {
					return
				}
				defer claim.Release()
				for want, last := int64(deposit), random.Int64N(most); want < last && claim.Grow(ctx, want) == nil; want *= 3 {
					b.mu.Lock()
					if b.whole.held > size+tenants*deposit {
						t.Errorf("%d bytes are held", b.whole.held)
					}
					b.mu.Unlock()
					pause(20 * time.Millisecond)
				}
			})
		}
		calls.Wait()
		if w := &b.whole; w.held != 0 || w.overdrawn || len(w.tenants)+len(b.crowded) != 0 {
			t.Errorf("left over: %+v, and %d queues", w, len(b.crowded))
		}
	})
}
