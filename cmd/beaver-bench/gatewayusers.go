package main

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

const (
	ownerIdle = 3 * time.Second
	// programUsers is how many of the active users start a process.
	programUsers = 10

	programManifest = "version: \"1.0\"\nserver: {name: program}\n"
)

// upstreams is any number of MCP servers. The path of each is how many tools it has.
type upstreams struct {
	*httptest.Server
	requests atomic.Int64
	// owned counts the open streams that carry an owner's credential.
	owned atomic.Int64
}

func newUpstreams() *upstreams {
	u := new(upstreams)
	servers := &mcptest.Server{Kind: mcptest.Modern, Handle: func(r *mcptest.Request) bool {
		u.requests.Add(1)
		if r.Method == "subscriptions/listen" && r.HTTP.Header.Get("Authorization") != "" {
			u.owned.Add(1)
			context.AfterFunc(r.HTTP.Context(), func() { u.owned.Add(-1) })
		}
		if r.Method != "tools/list" {
			return false
		}
		count, _ := strconv.Atoi(r.HTTP.URL.Path[1:])
		tools := make([]string, count)
		for i := range tools {
			tools[i] = strings.Replace(mcptest.Tool(fmt.Sprint("tool", i), "owner", "id", "state"), "{", `{"annotations":{"readOnlyHint":true},`, 1)
		}
		r.Reply(`{"tools":[` + strings.Join(tools, ",") + `]}`)
		return true
	}}
	u.Server = httptest.NewServer(servers)
	return u
}

func (p gatewayPlan) measureListing(desk actor, others *upstreams, out io.Writer) error {
	list := func(context.Context) error {
		body, err := desk.ask("tools/list", "{}")
		if count := strings.Count(body, `"inputSchema"`); err == nil && count != p.tools {
			err = fmt.Errorf("the agent lists %d tools, not %d", count, p.tools)
		}
		return err
	}
	if err := component.Await(context.Background(), list); err != nil {
		return err
	}
	const lists = 100
	before, start := others.requests.Load(), time.Now()
	for range lists {
		if err := list(context.Background()); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d upstreams, %d tools and %d users. tools/list takes %.1f ms, and %d of them sent %d requests upstream.\n\n",
		p.upstreams, p.tools, p.users, time.Since(start).Seconds()*1000/lists, lists, others.requests.Load()-before)
	return nil
}

func (p gatewayPlan) measureUsers(ctx context.Context, d *deployment, pid int, addr string, others *upstreams, out io.Writer) error {
	fmt.Fprint(out, "| When | Users' connections | Users' processes |\n| --- | --- | --- |\n")
	row := func(when string) { fmt.Fprintf(out, "| %s | %d | %d |\n", when, others.owned.Load(), childrenOf(pid)) }
	row("before any has called")
	users := make([]actor, p.active)
	for i := range users {
		var err error
		if users[i], err = d.actAs(ctx, addr, fmt.Sprintf("default/@u%d/desk", i)); err != nil {
			return err
		}
	}
	var calls errgroup.Group
	for i, user := range users {
		calls.Go(func() error {
			_, err := user.ask("tools/call", `{"name":"own__tool0","arguments":{}}`)
			if err == nil && i < programUsers {
				_, err = user.ask("tools/list", "{}")
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	row(fmt.Sprintf("%d have called, and %d have listed a program's tools", p.active, min(p.active, programUsers)))
	time.Sleep(2 * ownerIdle)
	row("all are idle")
	return nil
}

func childrenOf(pid int) (count int) {
	all, _ := procfs.AllProcs() // The benchmark has read /proc by now.
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == pid {
			count++
		}
	}
	return count
}
