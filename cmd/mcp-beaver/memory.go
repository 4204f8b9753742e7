package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// maxBallast is how much garbage may gather, beyond the usual, between collections.
const maxBallast = 32 << 20

// ballast is never touched, so it takes no real memory. A worker keeps so little
// alive that the collector would otherwise run every few hundred calls.
var ballast []byte //nolint:unused // Being reachable is its whole job.

// tuneMemory makes a container's memory limit the runtime's, and spaces out collections.
var tuneMemory = sync.OnceFunc(func() {
	_, _ = memlimit.Set()      // Outside a container there is no limit to find.
	runtime.MemProfileRate = 0 // A library links the profiler in, and nothing reads it.
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, min(maxBallast, debug.SetMemoryLimit(-1)/16))
	}
})
