//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// crowd makes a call many times at once. Its callers vanish when stop is called.
func (a toolAPI) crowd(t *testing.T, calls int, tool, arguments string) (answers <-chan string, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	heard := make(chan string, calls)
	for range calls {
		callers.Go(func() { heard <- fmt.Sprintf("%.300s", a.api(ctx, "")(tool, arguments)) })
	}
	stop = func() { cancel(); callers.Wait() }
	t.Cleanup(stop)
	return heard, stop
}

// unhindered fails unless large replies pass, several at once. Whatever would hinder them
// outlasts the time that they are given.
func (a toolAPI) unhindered(t *testing.T, prefix string, size int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	d := a.api(ctx, prefix)
	together(map[string]door{"plain": d, "chunked": d, "gzip": d}, func(how string, d door) {
		d.gives(t, "get_reply", order{how, size}, endMark)
	})
}

func TestSoakABusyTenantStarvesNoOther(t *testing.T) {
	t.Parallel()
	budget := sized(16*maxReply, 256<<20)
	f := startUnrulyFleet(t, nil, append(loweredSizes(), lowered("--max-bytes-in-flight", strconv.Itoa(budget))...)...)
	busy, calm := f.agent(t, "acme/busy")[0], f.agent(t, "acme/calm")[0]
	slow, other := f.servers["rest"], f.servers["json"]
	dripping, hanging := order{"drip", maxReply}.String(), order{"hang", 0}.String()

	t.Run("a server whose upstream drips", func(t *testing.T) {
		_, stop := slow.crowd(t, 24, "get_reply", dripping)
		f.answering(t, 9, 24) // That many fill its share, and the rest may not be sent.
		other.unhindered(t, "", maxReply)
		stop()
		f.answering(t, 0, 0)
		slow.unhindered(t, "", maxReply)
	})
	t.Run("an agent, on the same server", func(t *testing.T) {
		_, stop := busy.crowd(t, 24, "rest__get_reply", dripping)
		f.answering(t, 6, 24)
		calm.unhindered(t, "rest__", maxReply)
		stop()
		f.answering(t, 0, 0)
	})

	// Both are turned away after the same wait.
	held, stop := f.servers["events-h2"].crowd(t, budget/(32<<10)+1, "get_reply", hanging)
	large, stopLarge := f.servers["events"].crowd(t, 3*budget/maxAPI/2, "get_reply", hanging[:1]+strings.Repeat(" ", maxAPI-100)+hanging[1:])
	for want, answers := range map[string]<-chan string{"the call was not sent": held, "the request was not read": large} {
		if got := <-answers; !strings.HasPrefix(got, "503 (Retry-After: 1)") || !strings.Contains(got, want) {
			t.Errorf("got %.300s, want 503 with %q", got, want)
		}
	}
	other.unhindered(t, "", maxReply)
	other.api(t.Context(), "").gives(t, "get_reply", argumentsOf(maxAPI), endMark)
	stop()
	stopLarge()
	f.answering(t, 0, 0)
	f.servers["events"].api(t.Context(), "").gives(t, "get_reply", argumentsOf(maxAPI), endMark)
	neverOver(t, f.worker.Pid(), sized(200, 2000))
}

func TestSoakManyLargeRepliesFitASmallMemoryLimit(t *testing.T) {
	onlyInASoak(t)
	f := startUnrulyFleet(t, memoryCap)
	agent := f.agent(t, "acme/calm")[0]
	for _, c := range []struct {
		at        toolAPI
		tool, how string
	}{
		{f.servers["rest-h2"], "get_reply", "plain"}, {f.servers["rest"], "get_reply", "plain"}, {f.servers["rest"], "get_reply", "gzip"},
		{f.servers["events"], "get_reply", "chunked"}, {agent, "command__get_reply", "plain"},
	} {
		const calls = 64
		answers, _ := c.at.crowd(t, calls, c.tool, order{c.how, maxReply}.String())
		served := 0
		for range calls {
			if got := <-answers; strings.HasPrefix(got, "200") {
				served++
			} else if !strings.HasPrefix(got, "503 (Retry-After: 1)") {
				t.Errorf("%s: got %.300s", c.at.url, got)
			}
		}
		if t.Logf("%s, %s: %d of %d were served", c.at.url, c.how, served, calls); served == 0 {
			t.Fail()
		}
		neverOver(t, f.worker.Pid(), 320)
	}
}
