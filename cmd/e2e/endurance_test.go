//go:build e2e && linux

package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var enduranceTime = flag.Duration("endurance", 10*time.Minute, "how long the soak of pushes and faults runs; under a minute, it takes warming up for growth")

// enduranceReply is a low reply limit, so that the faults are many and cheap.
const enduranceReply = 1 << 20

// endurance is a light load of everything that could leave something behind.
type endurance struct {
	*unrulyFleet
	t     *testing.T
	agent toolAPI
	// push gives a server a revision that it has not had.
	push func(name string)

	calls, faults, departures, pushes atomic.Int64
}

func TestSoakPushesAndFaultsLeaveNothingBehind(t *testing.T) {
	onlyInASoak(t)
	t.Parallel()
	e := &endurance{t: t, unrulyFleet: startUnrulyFleet(t, []string{traceRuntime}, "--max-reply-bytes", strconv.Itoa(enduranceReply))}
	e.agent = e.unrulyFleet.agent(t, "acme/calm")[0]
	admin := e.adminClient(t)
	e.push = func(name string) {
		// Every other revision of a proxy has another URL, and so needs a new session.
		revision := e.pushes.Add(1)
		text := strings.Replace(e.guardfiles()[name], `/events"`, fmt.Sprintf(`/events?%d"`, revision%2), 1)
		pushed, err := admin.Push(t.Context(), pushOf(name, fmt.Sprintf("%s\ninstructions { text \"Revision %d\" }", text, revision)))
		if err != nil || len(pushed.GetDelivery().GetAccepted()) != 1 {
			t.Errorf("a push of %s gave %v, %v", name, pushed.GetDelivery(), err)
		}
	}

	const rounds, warm = 10, 3
	worker, control := &gauge{Process: e.worker.Process}, &gauge{Process: e.control}
	for round := 1; round <= rounds && !t.Failed(); round++ {
		e.load(*enduranceTime / rounds)
		// Connections that are only kept for later say nothing of a leak.
		http.DefaultTransport.(*http.Transport).CloseIdleConnections()
		e.answering(t, 0, 0)
		e.plain.CloseClientConnections()
		e.http2.CloseClientConnections()
		t.Logf("round %d: worker: %v; control plane: %v", round, worker.read(t), control.read(t))
	}
	t.Logf("%d calls, %d faults, %d clients that vanished, %d pushes", e.calls.Load(), e.faults.Load(), e.departures.Load(), e.pushes.Load())
	if !t.Failed() {
		worker.flatSince(t, "the worker", warm)
		control.flatSince(t, "the control plane", warm)
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (e *endurance) load(length time.Duration) {
	t, names, end := e.t, slices.Sorted(maps.Keys(e.servers)), time.Now().Add(length)
	var lanes sync.WaitGroup
	every := func(pause time.Duration, step func(*rand.Rand)) {
		random := rand.New(rand.NewPCG(uint64(pause), uint64(e.calls.Load())))
		lanes.Go(func() {
			for ; time.Now().Before(end) && !t.Failed(); time.Sleep(min(pause, time.Until(end))) {
				step(random)
			}
		})
	}
	streams, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	var doors []door
	for _, name := range names {
		doors = slices.AppendSeq(doors, maps.Values(e.servers[name].doors(streams, t, "")))
	}
	for _, prefix := range []string{"rest__", "web__", "command__"} {
		doors = slices.AppendSeq(doors, maps.Values(e.agent.doors(streams, t, prefix)))
	}
	every(10*time.Millisecond, func(random *rand.Rand) {
		pick(random, doors...).gives(t, "get_reply", order{"plain", pick(random, 200, 1000, 5000, 100_000)}, endMark)
		e.calls.Add(1)
	})
	every(50*time.Millisecond, func(random *rand.Rand) {
		fault := pick(random, faults(enduranceReply)...)
		if fault.order.How == "long" { // It closes a connection unannounced, which could fail the next call on it.
			return
		}
		e.servers[pick(random, names...)].api(t.Context(), "").gives(t, fault.tool, fault.order, fault.want)
		e.faults.Add(1)
	})
	every(15*time.Second, func(random *rand.Rand) {
		hasty := e.agent.api(t.Context(), "hasty__")
		hasty.recovers(t)
		hasty.gives(t, "get_reply", order{pick(random, "reset", "hang", "endless"), 0}, `"isError":true`)
		hasty.recovers(t)
		e.faults.Add(1)
	})
	every(100*time.Millisecond, func(random *rand.Rand) { e.vanish(random, e.servers[pick(random, names...)]) })
	every(500*time.Millisecond, func(random *rand.Rand) { e.push(pick(random, names...)) })
	passing := writeFile(t, filepath.Join(t.TempDir(), "passing.mcp.kdl"), e.guardfiles()["events"])
	every(5*time.Second, func(random *rand.Rand) { e.comeAndGo(passing, fmt.Sprint("passing-", random.Uint32())) })
	lanes.Wait()
}

// vanish has a client stall at some point of a request, and then go without a word.
func (e *endurance) vanish(random *rand.Rand, at toolAPI) {
	calling := func(o order) string { return at.raw("POST", "/mcp", toolCall("get_reply", o.String(), "")) }
	large := at.raw("POST", "/api/get_reply", padded(healthy.String(), 200_000))
	conn, err := at.stall(pick(random, large[:40], large[:100_000], at.raw("GET", "/sse", ""), at.raw("GET", "/mcp", ""),
		calling(order{"hang", 0}), calling(order{"drip", enduranceReply}), calling(order{"plain", enduranceReply})))
	if err != nil {
		e.t.Error(err)
		return
	}
	_ = conn.SetLinger(pick(random, -1, 0))
	time.AfterFunc(time.Duration(random.IntN(500))*time.Millisecond, func() { _ = conn.Close() })
	e.departures.Add(1)
}

// comeAndGo pushes a new server with a token, calls it, and removes it.
func (e *endurance) comeAndGo(path, name string) {
	ctl := func(args ...string) string {
		printed, err := e.beaverctl(e.t, args...).Output()
		if err != nil {
			e.t.Errorf("beaverctl %v: %v", args, err)
		}
		return strings.TrimSpace(string(printed))
	}
	ctl("push", path, "--name", name)
	toolAPI{"http://" + e.worker.addr + "/servers/" + name, ctl("token", "create", name, "--subject", "server:"+name)}.api(e.t.Context(), "").works(e.t)
	ctl("rm", name)
	e.pushes.Add(1)
}
