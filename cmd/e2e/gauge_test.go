//go:build e2e && linux

package e2e

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// traceRuntime has Go print each collection, and every goroutine once a second. So a
// process is measured as it ships, with no metrics turned on.
const traceRuntime = "GODEBUG=gctrace=1,schedtrace=1000,scheddetail=1"

// A command that a worker runs prints traces too, but they are logged inside other lines.
var (
	liveHeap = regexp.MustCompile(`\ngc [^{\n]*->(\d+) MB`)
	// Status 6 is a goroutine that has ended.
	liveGoroutine = regexp.MustCompile(`\n  G\d+: status=[^6]`)
)

// A footprint is what a process holds at rest. Its memory is in MiB.
type footprint struct{ heap, resident, goroutines, descriptors int }

func (f footprint) String() string {
	return fmt.Sprintf("%d MiB live, %d resident, %d goroutines, %d descriptors", f.heap, f.resident, f.goroutines, f.descriptors)
}

// A gauge follows the footprint of a process that runs with traceRuntime.
type gauge struct {
	*component.Process
	seen     int
	readings []footprint
}

// read takes the smallest live heap since the last reading, as calls in flight add to the others.
func (g *gauge) read(t *testing.T) footprint {
	log := g.Log()
	f := footprint{heap: math.MaxInt}
	for _, collection := range liveHeap.FindAllStringSubmatch(log[g.seen:], -1) {
		mib, _ := strconv.Atoi(collection[1])
		f.heap = min(f.heap, mib)
	}
	if f.heap == math.MaxInt && g.readings != nil { // It has made too little garbage for a collection.
		f.heap = g.readings[len(g.readings)-1].heap
	}
	g.seen = len(log)
	var traces []string
	eventually(t, func() error {
		time.Sleep(time.Second / 2) // The log is long.
		if traces = strings.Split(g.Log()[g.seen:], "\nSCHED "); len(traces) < 5 {
			return fmt.Errorf("the runtime has printed %d traces", len(traces)-1)
		}
		return nil
	})
	f.goroutines = len(liveGoroutine.FindAllString(traces[len(traces)-2], -1))
	f.descriptors, f.resident = descriptorsOf(t, g.Pid()), memoryOf(t, g.Pid(), "RssAnon")
	if f.goroutines == 0 || f.heap == math.MaxInt {
		t.Fatalf("the runtime's traces cannot be read: %v", f)
	}
	g.readings = append(g.readings, f)
	return f
}

// flatSince fails if the last two readings are both clearly over that of a round and the next.
func (g *gauge) flatSince(t *testing.T, name string, round int) {
	early, late := g.readings[round-1:][:2], g.readings[len(g.readings)-2:]
	grew := func(figure func(footprint) int, slack int) bool {
		return min(figure(late[0]), figure(late[1])) > max(figure(early[0]), figure(early[1]))+slack
	}
	if grew(func(f footprint) int { return f.heap }, 2) || grew(func(f footprint) int { return f.resident }, 24) ||
		grew(func(f footprint) int { return f.goroutines }, 6) || grew(func(f footprint) int { return f.descriptors }, 4) {
		t.Errorf("%s grew from %v\nto %v", name, early, late)
	}
}

func descriptorsOf(t *testing.T, pid int) int {
	t.Helper()
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		t.Fatal(err)
	}
	return len(open)
}

// memoryOf reads one figure of a running process, in MiB.
func memoryOf(t *testing.T, pid int, figure string) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(figure + `:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		t.Fatalf("process %d has no %s: %v", pid, figure, err)
	}
	kib, _ := strconv.Atoi(string(found[1]))
	return kib >> 10
}

// neverOver fails if the process has ever held more memory than that.
func neverOver(t *testing.T, pid, mib int) {
	t.Helper()
	peak := memoryOf(t, pid, "VmHWM")
	if t.Logf("the peak of memory was %d MiB", peak); peak > mib {
		t.Errorf("that is over %d MiB", mib)
	}
}
