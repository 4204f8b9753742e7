package mcp

import "time"

// runnerIdle is how long a goroutine waits for more work before it ends.
const runnerIdle = time.Second

// runners keeps the goroutines that have answered a request, for the next. A new one
// would grow its stack twice, which is a tenth of what a small call costs.
type runners chan func()

// start runs work on a goroutine of its own.
func (idle runners) start(work func()) {
	select {
	case idle <- work:
	default:
		go idle.run(work)
	}
}

func (idle runners) run(work func()) {
	for patience := time.NewTimer(runnerIdle); ; {
		work()
		patience.Reset(runnerIdle)
		select {
		case work = <-idle:
		case <-patience.C:
			return
		}
	}
}
