package main

import (
	"context"
	"errors"
	"strings"
	"time"
)

// idleFor spans two rounds of keep-alives, so that what idling itself takes is counted.
const idleFor = 35 * time.Second

var streamKinds = []struct {
	name    string
	request request
}{
	{"subscriptions/listen", request{
		method: "POST", path: "/servers/things/mcp",
		headers: "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: subscriptions/listen\r\n",
		body:    `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` + modernMeta + `}}`,
	}},
	{"HTTP+SSE", request{method: "GET", path: "/servers/things/sse"}},
}

// holdStreams opens streams on a worker, and returns its peak memory in megabytes once
// every one of them has shown that it is alive, by telling of a push.
func (r *rig) holdStreams(ctx context.Context, open request, count int) (megabytes float64, err error) {
	err = r.with(ctx, []server{worker("server:things", "things.mcp.kdl")}, input{}, func(t *target) error {
		streams := make([]*eventStream, count)
		for i := range streams {
			if streams[i], err = openStream(t, open); err != nil {
				return err
			}
			defer streams[i].Close() //nolint:errcheck // It was only read.
			if _, err := streams[i].next(); err != nil {
				return err
			}
		}
		time.Sleep(idleFor)
		if _, err := t.deployment.push(ctx, "things", guardfileOf(1, 0, 0)); err != nil {
			return err
		}
		for _, stream := range streams {
			if event, err := stream.next(); err != nil || !strings.Contains(string(event), "tools/list_changed") {
				return errors.Join(errors.New("a stream did not tell of the push"), err)
			}
		}
		used, err := usageOf(t.Pid())
		megabytes = used.peakMegabytes
		return err
	})
	return megabytes, err
}
