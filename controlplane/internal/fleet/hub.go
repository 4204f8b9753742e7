// Package fleet keeps the connected workers current, and reports their answers.
//
// A change only marks keys as pending for each worker. Each worker's own
// goroutine sends what is pending when that worker is ready for it, so a slow
// one delays no other and skips the revisions that it was too slow for.
package fleet

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Hub holds what every worker should have, and serves the sync stream.
type Hub struct {
	beaverv1.UnimplementedSyncServiceServer

	// Rejected is told of each rejection before the change's Receipt is. Set it before serving.
	Rejected func(*beaverv1.Rejection)

	log           *slog.Logger
	answerTimeout time.Duration
	closed        chan struct{}

	mu          sync.Mutex // guards what follows, and the workers' changing fields
	entries     map[string]*Entry
	workers     map[*worker]struct{}
	rebalancing bool
}

// New returns an empty hub. Workers have answerTimeout to answer a change.
func New(log *slog.Logger, answerTimeout time.Duration) *Hub {
	return &Hub{
		log:           log,
		answerTimeout: answerTimeout,
		closed:        make(chan struct{}),
		entries:       map[string]*Entry{},
		workers:       map[*worker]struct{}{},
	}
}

// Close ends the idle streams.
func (h *Hub) Close() { close(h.closed) }

// Closed is closed when the control plane begins to stop.
func (h *Hub) Closed() <-chan struct{} { return h.closed }

// Publish starts a change on its way to the workers. An item that is put again
// unchanged goes only to those that rejected it, which get another try.
func (h *Hub) Publish(change Change) Receipt {
	h.mu.Lock()
	defer h.mu.Unlock()

	for key, entry := range change {
		h.set(key, entry)
	}
	receipt, now := make(Receipt, 0, len(h.workers)), time.Now()
	for w := range h.workers {
		for key := range w.rejected {
			if _, again := change[key]; again {
				w.markPending(key)
			}
		}
		receipt = append(receipt, w.promise(change, now, h.answerTimeout))
	}
	return receipt
}

func (h *Hub) set(key string, next *Entry) {
	previous := h.entries[key]
	if next == nil {
		delete(h.entries, key)
	} else {
		h.entries[key], next.chosen = next, h.choose(previous, next)
	}
	for w := range h.workers {
		if previous.itemFor(w).GetHash() != next.itemFor(w).GetHash() {
			w.markPending(key)
		}
	}
}

// Workers describes the connected workers, sorted by name.
func (h *Hub) Workers() []*beaverv1.Worker {
	h.mu.Lock()
	defer h.mu.Unlock()

	var workers []*beaverv1.Worker
	for _, w := range h.sorted() {
		described := &beaverv1.Worker{
			Name:      w.name,
			Address:   w.address,
			Version:   w.version,
			Connected: timestamppb.New(w.connected),
			Current:   w.isCurrent(),
		}
		for _, key := range slices.Sorted(maps.Keys(w.rejected)) {
			described.Rejected = append(described.Rejected, w.rejected[key])
		}
		workers = append(workers, described)
	}
	return workers
}

func (h *Hub) sorted() []*worker {
	return slices.SortedFunc(maps.Keys(h.workers), func(a, b *worker) int { return cmp.Compare(a.name, b.name) })
}

// join adds a worker, with whatever differs from what it holds pending.
func (h *Hub) join(hello *beaverv1.SyncHello) *worker {
	w, held := newWorker(hello), hello.GetHeld()
	h.mu.Lock()
	defer h.mu.Unlock()

	for key, entry := range h.entries {
		if entry.Canary != nil && entry.Canary.GetHash() == held[key] {
			entry.chosen[w] = true
		}
		if held[key] != entry.itemFor(w).GetHash() {
			w.markPending(key)
		}
	}
	for key := range held {
		if h.entries[key] == nil {
			w.markPending(key)
		}
	}
	h.workers[w] = struct{}{}
	h.rebalanceSoon()
	return w
}

func (h *Hub) leave(w *worker) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.workers, w)
	for _, owed := range w.promises {
		close(owed.answer)
	}
	h.rebalanceSoon()
}
