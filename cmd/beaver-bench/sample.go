package main

import (
	"context"
	"math"
	"slices"
	"time"
)

// A sample is the outcome of one run.
type sample struct {
	cpuMicros      float64 // per call
	callsPerSecond float64
	p99Millis      float64
	peakMegabytes  float64
	busyPercent    float64 // of the server's core; well under 100, something else set the pace
}

// takeSample measures the process under load. No call is in flight at either end,
// so the CPU time belongs to exactly the calls that are counted.
func takeSample(ctx context.Context, load *generator, pid int, duration time.Duration) (sample, error) {
	before, err := usageOf(pid)
	if err != nil {
		return sample{}, err
	}
	start := time.Now()
	latencies, err := load.run(ctx, duration)
	if err != nil {
		return sample{}, err
	}
	seconds := time.Since(start).Seconds()
	after, err := usageOf(pid)
	if err != nil {
		return sample{}, err
	}

	calls, cpuSeconds := float64(len(latencies)), after.cpuSeconds-before.cpuSeconds
	slices.Sort(latencies)
	p99 := latencies[int(math.Ceil(0.99*calls))-1]
	return sample{
		cpuMicros:      cpuSeconds * 1e6 / calls,
		callsPerSecond: calls / seconds,
		p99Millis:      p99.Seconds() * 1e3,
		peakMegabytes:  float64(after.peakBytes) / float64(megabyte),
		busyPercent:    cpuSeconds * 100 / seconds,
	}, nil
}
