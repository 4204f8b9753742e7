package main

import (
	"context"
	"fmt"
	"io"
	"slices"
)

var (
	targetServers = []string{"beaver", "mcp-go", "go-sdk", "toolbox", "reverse-proxy", "beaver-list", "go-sdk-list", "mcp-go-list"}
	targetInputs  = []string{"1KB", "64KB", "1MB", "1000tools"}
)

// writeTargets measures what is not a call, and holds every result to its target.
func writeTargets(ctx context.Context, out io.Writer, r *rig, all []series) error {
	find := func(name string, in input) series {
		return all[slices.IndexFunc(all, func(s series) bool { return s.scenario.name == name && s.input == in })]
	}
	t := newTable(out, "Measure", "Result", "Target", "Met")
	met := map[bool]string{true: "yes", false: "NO"}
	atLeast := func(name string, got, want float64) {
		t.row(name, fmt.Sprintf("%.2fx less", got), fmt.Sprintf("%gx", want), met[got >= want])
	}
	under := func(name, unit string, got, want float64) {
		t.row(name, fmt.Sprintf("%.0f %s", got, unit), fmt.Sprintf("under %g %s", want, unit), met[got < want])
	}

	small, medium, large := find("beaver", input{size: kilobyte}), find("beaver", input{size: 64 * kilobyte}), find("beaver", input{size: megabyte})
	atLeast("CPU per call, 1 KB", cpuPerCall.lead(small, all), 2.5)
	atLeast("CPU per call, 64 KB", cpuPerCall.lead(medium, all), 10)
	atLeast("CPU per call, 1 MB", cpuPerCall.lead(large, all), 8)
	atLeast("p99, 1 KB", p99.lead(small, all), 2)
	atLeast("Peak memory, 1 MB", peakMemory.lead(large, all), 2)
	list := input{tools: 1000}
	atLeast("tools/list of 1,000 tools, against go-sdk", cpuPerCall.lead(find("beaver-list", list), []series{find("go-sdk-list", list)}), 10)

	example, err := examplePath()
	if err != nil {
		return err
	}
	for _, c := range []command{firstAnswer(example), beaver("lint", example)} {
		got, err := c.millis(ctx, 21)
		if err != nil {
			return err
		}
		under(c.name, "ms", got, 50)
	}
	for _, kind := range streamKinds {
		megabytes, err := r.holdStreams(ctx, kind.request, 10_000)
		if err != nil {
			return fmt.Errorf("idle streams: %w", err)
		}
		under("10,000 idle streams, "+kind.name, "MB", megabytes, 400)
	}
	return t.Flush()
}
