package fleet

import (
	"slices"
	"time"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// worker is the state of one stream.
type worker struct {
	name, address, version string
	connected              time.Time
	wake                   chan struct{} // has a value when keys are pending

	pending  map[string]struct{} // keys for the next update
	sent     uint64              // the nonce of the last update sent
	sentAt   time.Time
	answered uint64 // the nonce of the last update answered
	promises []*promise
	rejected map[string]*beaverv1.Rejection
}

// update maps each key to its item, or to nil for a removal.
type update map[string]*beaverv1.SyncItem

func newWorker(hello *beaverv1.SyncHello) *worker {
	w := &worker{
		name:      hello.GetName(),
		address:   hello.GetAddress(),
		version:   hello.GetVersion(),
		connected: time.Now(),
		wake:      make(chan struct{}, 1),
		pending:   map[string]struct{}{},
		rejected:  map[string]*beaverv1.Rejection{},
	}
	w.wake <- struct{}{} // The first update is sent even if it is empty.
	return w
}

func (w *worker) markPending(key string) {
	w.pending[key] = struct{}{}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *worker) isCurrent() bool {
	return w.answered > 0 && w.answered == w.sent && len(w.pending) == 0
}

// nextUpdate takes all that is pending for the worker.
func (h *Hub) nextUpdate(w *worker) (nonce uint64, next update) {
	h.mu.Lock()
	defer h.mu.Unlock()

	next = make(update, len(w.pending))
	for key := range w.pending {
		next[key] = h.entries[key].itemFor(w)
	}
	w.pending = map[string]struct{}{}
	select {
	case <-w.wake:
	default:
	}
	w.sent++
	w.sentAt = time.Now()
	return w.sent, next
}

// record notes the worker's answer to an update. A refused item does not become
// pending again, so it is not sent in a loop.
func (h *Hub) record(w *worker, answered update, rejections []*beaverv1.Rejection) {
	h.mu.Lock()
	defer h.mu.Unlock()

	for key := range answered {
		delete(w.rejected, key)
	}
	for _, rejection := range rejections {
		w.rejected[rejection.GetItem()] = rejection
	}
	w.answered = w.sent
	w.promises = slices.DeleteFunc(w.promises, w.keep)
}
