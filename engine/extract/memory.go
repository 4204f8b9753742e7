package extract

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	maxHeapGrowth = 256 << 20
	checkInterval = time.Millisecond
)

var errMemory = errors.New("reading the PDF takes more memory than this process can spare")

// reading is what the PDFs that are being read have in common: one allowance of memory.
var reading struct {
	sync.Mutex
	count int
	// ceiling is the most that the heap may hold. Its garbage is collected at trigger.
	ceiling, trigger int64
	// littered is set once they have used a good part of the allowance.
	littered bool
}

// metered is a context that ends when memory runs short. It backs up the parser's limits,
// which bound each part of a document but not their sum. The parser asks for Err at every
// step, so it stands still while the heap is measured, and cannot run ahead of the check.
type metered struct {
	context.Context
	stop    context.CancelCauseFunc
	checked time.Time
}

// meter returns a context for one goroutine.
func meter(ctx context.Context) (_ context.Context, done func()) {
	reading.Lock()
	defer reading.Unlock()
	if reading.count++; reading.count == 1 {
		if reading.littered { // What the last one left behind must not count as the heap's usual size.
			runtime.GC()
		}
		reading.littered = false
		reading.ceiling = heapBytes() + allowance()
		reading.trigger = reading.ceiling
	}
	m := &metered{checked: time.Now()}
	m.Context, m.stop = context.WithCancelCause(ctx)
	return m, func() {
		m.stop(nil)
		reading.Lock()
		defer reading.Unlock()
		reading.count--
	}
}

func (m *metered) Err() error {
	if time.Since(m.checked) > checkInterval && m.Context.Err() == nil {
		if !heapFits() {
			m.stop(errMemory)
		}
		m.checked = time.Now()
	}
	return m.Context.Err()
}

func heapFits() bool {
	reading.Lock()
	defer reading.Unlock()
	held := heapBytes()
	reading.littered = reading.littered || held > reading.ceiling-allowance()/2
	if held <= reading.trigger {
		return true
	}
	runtime.GC()
	live := heapBytes()
	if live <= reading.ceiling { // Just under it, collections would otherwise follow without pause.
		reading.trigger = max(reading.ceiling, live+live/8)
	}
	return live <= reading.ceiling
}

func allowance() int64 { return min(maxHeapGrowth, debug.SetMemoryLimit(-1)/2) }

// heapBytes includes garbage.
func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
