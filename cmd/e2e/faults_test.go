//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func together(doors map[string]door, test func(name string, d door)) {
	var tests sync.WaitGroup
	for name, d := range doors {
		tests.Go(func() { test(name, d) })
	}
	tests.Wait()
}

// recovers is works, for where a restart or a short time limit may fail a call.
func (d door) recovers(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		if got := d("get_reply", healthy.String()); !strings.Contains(got, endMark) {
			return fmt.Errorf("got %.400s", got)
		}
		return nil
	})
}

// A fault is a call that an upstream answers badly, and words of what its caller is told.
type fault struct {
	tool  string
	order order
	want  string
}

func faults(maxReply int) []fault {
	return []fault{
		{"get_brief", order{"hang", 0}, "time limit of 300ms"},
		{"get_brief", order{"drip", maxReply}, "time limit of 300ms"},
		{"get_reply", order{"reset", 0}, "502"},
		{"get_reply", order{"short", 5000}, "502"},
		{"get_reply", order{"long", 0}, endMark},
		{"get_reply", order{"endless", 0}, overLimit(maxReply)},
		{"get_reply", order{"gzip", 1 << 40}, overLimit(maxReply)},
	}
}

func TestSoakAnUpstreamsFaultCostsOnlyItsCall(t *testing.T) {
	t.Parallel()
	f := startUnrulyFleet(t, memoryCap, loweredSizes()...)
	together(f.apis(t), func(name string, d door) {
		t.Run(name, func(t *testing.T) {
			for _, fault := range faults(maxReply) {
				d.works(t)
				d.gives(t, fault.tool, fault.order, fault.want)
			}
			d.works(t)
		})
	})
	f.answering(t, 0, 0)
	if f.overHTTP2.Load() < int64(len(faults(maxReply))) {
		t.Errorf("only %d calls came in HTTP/2", f.overHTTP2.Load())
	}
	t.Run("command", func(t *testing.T) {
		agent := f.agent(t, "acme/calm")[0]
		d, hasty := agent.api(t.Context(), "command__"), agent.api(t.Context(), "hasty__")
		for o, want := range map[order]string{{"reset", 0}: "its command has ended", {"endless", 0}: overLimit(maxReply)} {
			d.gives(t, "get_reply", o, want)
			d.recovers(t)
		}
		for _, how := range []string{"hang", "drip"} {
			hasty.recovers(t)
			hasty.gives(t, "get_reply", order{how, 0}, "time limit of 1s")
		}
		if d.works(t); soaking { // It never ends its line, and is restarted after half a minute.
			hasty.recovers(t)
		}
	})
	neverOver(t, f.worker.Pid(), 320)
}
