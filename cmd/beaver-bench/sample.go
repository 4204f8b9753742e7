package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const warmUp = 300 * time.Millisecond

// A series holds the repeats of one scenario on one input.
type series struct {
	scenario scenario
	input    input
	samples  []sample
}

// A sample is the outcome of one run.
type sample struct {
	cpuMicros      float64 // per call
	callsPerSecond float64
	p99Millis      float64
	peakMegabytes  float64
	busyPercent    float64 // of the server's core; well under 100, something else set the pace
	controlMicros  float64 // what a worker's control plane spent per call
}

// measure warms a server up, and adds a sample. No call is in flight at either end
// of that, so the CPU time belongs to exactly the calls that are counted.
func (s *series) measure(ctx context.Context, t *target, p pace) error {
	load, err := newGenerator(t, p.connections, s.scenario.request, s.input)
	if err != nil {
		return err
	}
	defer load.close()
	_, warmUpErr := load.run(ctx, warmUp)
	before, controlBefore, beforeErr := t.usage()
	start := time.Now()
	latencies, runErr := load.run(ctx, p.duration)
	seconds := time.Since(start).Seconds()
	after, controlAfter, err := t.usage()
	if err := errors.Join(warmUpErr, beforeErr, runErr, err); err != nil {
		return err
	}

	calls, cpuSeconds := float64(len(latencies)), after.cpuSeconds-before.cpuSeconds
	s.samples = append(s.samples, sample{
		cpuMicros:      cpuSeconds * 1e6 / calls,
		callsPerSecond: calls / seconds,
		p99Millis:      percentile(latencies, 0.99).Seconds() * 1e3,
		peakMegabytes:  after.peakMegabytes,
		busyPercent:    cpuSeconds * 100 / seconds,
		controlMicros:  (controlAfter.cpuSeconds - controlBefore.cpuSeconds) * 1e6 / calls,
	})
	if t.deployment != nil {
		return component.Await(ctx, t.deployment.audited)
	}
	return nil
}

func (t *target) usage() (server, control usage, err error) {
	if server, err = usageOf(t.Pid()); err == nil && t.deployment != nil {
		control, err = usageOf(t.deployment.process.Pid())
	}
	return server, control, err
}

// percentile sorts the values, and returns the least that is not below that share of them.
func percentile[Number ~int64 | ~float64](values []Number, share float64) Number {
	slices.Sort(values)
	return values[int(math.Ceil(share*float64(len(values))))-1]
}
