package fleet

import "time"

// settleTime lets workers come back after a restart, before canaries move.
const settleTime = 3 * time.Second

// choose picks an entry's canaries. The share is rounded up, but leaves a worker
// to compare with. Those that were chosen before come first, so few change.
func (h *Hub) choose(previous, next *Entry) map[*worker]bool {
	if next.Canary == nil {
		return nil
	}
	workers := h.sorted()
	want := min((len(workers)*int(next.Percent)+99)/100, max(len(workers)-1, 1))
	chosen := map[*worker]bool{}
	for _, eligible := range []func(*worker) bool{
		func(w *worker) bool { return previous != nil && previous.chosen[w] },
		(*worker).isCurrent, // A stalled worker would prove nothing.
		func(*worker) bool { return true },
	} {
		for _, w := range workers {
			if len(chosen) < want && eligible(w) {
				chosen[w] = true
			}
		}
	}
	return chosen
}

// rebalanceSoon restores each canary's share after workers have come or gone.
func (h *Hub) rebalanceSoon() {
	if h.rebalancing {
		return
	}
	h.rebalancing = true
	time.AfterFunc(settleTime, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.rebalancing = false
		for key, entry := range h.entries {
			if entry.Canary != nil {
				h.set(key, new(*entry))
			}
		}
	})
}

// Cohorts names the workers that are given a key's canary, and the rest.
func (h *Hub) Cohorts(key string) (canaries, rest []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.sorted() {
		if entry := h.entries[key]; entry != nil && entry.chosen[w] {
			canaries = append(canaries, w.name)
		} else {
			rest = append(rest, w.name)
		}
	}
	return canaries, rest
}
