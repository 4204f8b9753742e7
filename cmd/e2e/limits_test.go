//go:build e2e && linux

package e2e

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Under `make soak` these tests set no limit, and so meet the defaults.
var (
	maxAPI, maxMCP = sized(100<<10, 1<<20), sized(200<<10, 4<<20)
	maxReply       = sized(300<<10, 16<<20)
)

// memoryCap is that of a small container.
var memoryCap = []string{"GOMEMLIMIT=256MiB"}

func lowered(flags ...string) []string {
	if soaking {
		return nil
	}
	return flags
}

func onlyInASoak(t *testing.T) {
	if !soaking {
		t.Skip("it belongs to `make soak`")
	}
}

func loweredSizes() []string {
	return lowered("--max-api-bytes", strconv.Itoa(maxAPI), "--max-mcp-bytes", strconv.Itoa(maxMCP), "--max-reply-bytes", strconv.Itoa(maxReply))
}

func overLimit(bytes int) string { return fmt.Sprintf("over the limit of %d bytes", bytes) }

func withMore(value string) string { return `{"how":"plain","size":1000,"more":` + value + `}` }
func argumentsOf(size int) string {
	return withMore(`["` + strings.Repeat("x", size-len(withMore(`[""]`))) + `"]`)
}
func nestedTo(depth int) string {
	return withMore(strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1))
}

func (d door) boundsRequests(t *testing.T, limit int) {
	const envelope = 300
	d.gives(t, "get_reply", argumentsOf(limit-envelope), endMark)
	for _, size := range []int{limit + 1, 16 * limit} {
		d.gives(t, "get_reply", argumentsOf(size), overLimit(limit))
		d.works(t)
	}
	d.gives(t, "get_reply", nestedTo(128), endMark)
	for _, depth := range []int{129, limit / 3} {
		d.gives(t, "get_reply", nestedTo(depth), "nested more than 128 levels deep")
		d.works(t)
	}
}

func (d door) boundsReplies(t *testing.T, ways ...string) {
	for _, how := range ways {
		d.gives(t, "get_reply", order{how, maxReply}, endMark)
		for _, size := range []int{maxReply + 1000, 4 * maxReply} {
			d.gives(t, "get_reply", order{how, size}, overLimit(maxReply))
			d.works(t)
		}
	}
}

func eachDoor(t *testing.T, doors map[string]door) {
	for name, d := range doors {
		t.Run(name, func(t *testing.T) {
			if name == "api" {
				d.boundsRequests(t, maxAPI)
			} else {
				d.boundsRequests(t, maxMCP)
			}
			d.boundsReplies(t, "plain")
		})
	}
}

func TestSoakSizesAreBoundedAtEveryDoor(t *testing.T) {
	t.Parallel()
	f := startUnrulyFleet(t, memoryCap, loweredSizes()...)
	agent := f.agent(t, "acme/calm")[0]
	t.Run("serve", func(t *testing.T) {
		at, process := f.serve(t, "json", memoryCap, loweredSizes()...)
		eachDoor(t, at.doors(t.Context(), t, ""))
		neverOver(t, process.Pid(), 320)
	})
	t.Run("stdio", func(t *testing.T) {
		d, pid := f.stdioDoor(t, loweredSizes()...)
		eachDoor(t, map[string]door{"stdio": d})
		neverOver(t, pid, 400)
	})
	t.Run("pushed", func(t *testing.T) { eachDoor(t, f.servers["events"].doors(t.Context(), t, "")) })
	t.Run("agent", func(t *testing.T) { eachDoor(t, agent.doors(t.Context(), t, "web__")) })

	for name, d := range f.apis(t) {
		t.Run(name, func(t *testing.T) { d.boundsReplies(t, "plain", "chunked", "gzip") })
	}
	t.Run("command", func(t *testing.T) { agent.api(t.Context(), "command__").boundsReplies(t, "plain") })
	t.Run("PDF", func(t *testing.T) {
		d := agent.api(t.Context(), "rest__")
		d.gives(t, "get_paper", order{"images", 2*maxReply + 100_000}, overLimit(2*maxReply))
		d.gives(t, "get_paper", order{"images", 2 * maxReply}, endMark)
	})
	neverOver(t, f.worker.Pid(), 320)
}

func TestSoakACallIsBoundedInTimeAtEveryDoor(t *testing.T) {
	t.Parallel()
	limit, flags := time.Duration(sized(1, 60))*time.Second, lowered("--request-timeout", "1s")
	f := startUnrulyFleet(t, nil, flags...)
	served, _ := f.serve(t, "rest", nil, flags...)
	doors := served.doors(t.Context(), t, "")
	maps.Copy(doors, f.apis(t))
	doors["agent"] = f.agent(t, "acme/calm")[0].api(t.Context(), "rest__")
	together(doors, func(name string, d door) {
		if soaking {
			d.gives(t, "get_reply", order{"late", 55_000}, endMark)
		}
		begun := time.Now()
		if d.gives(t, "get_reply", order{"hang", 0}, "time limit of "+limit.String()); time.Since(begun) < limit {
			t.Errorf("%s gave up after %v", name, time.Since(begun))
		}
	})
	f.answering(t, 0, 0)
	for _, d := range doors {
		d.recovers(t)
	}
}

func TestFlagsRaiseTheLimitsOnACall(t *testing.T) {
	t.Parallel()
	at, _ := startUnruly(t).serve(t, "json", nil, "--max-api-bytes", "2000000", "--max-mcp-bytes", "5000000", "--max-reply-bytes", "17000000", "--max-nesting", "2000")
	doors := at.doors(t.Context(), t, "")
	doors["api"].gives(t, "get_reply", argumentsOf(2_000_000), endMark)
	doors["modern"].gives(t, "get_reply", argumentsOf(4_900_000), endMark)
	doors["api"].gives(t, "get_reply", order{"plain", 17_000_000}, endMark)
	doors["sse"].gives(t, "get_reply", nestedTo(2000), endMark)
}
