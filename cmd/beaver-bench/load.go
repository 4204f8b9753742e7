package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Ids keep this many digits, so that one can be written over another in place.
	firstID     = 1_000_000_001
	callTimeout = time.Minute
)

// A generator keeps one request in flight on each of its lines.
//
// It has to be cheaper than the fastest server, or that server would sit idle. So
// it writes prepared bytes to bare connections, and decodes only the first reply:
// a later one must be the same bytes around its own id.
type generator struct {
	callers []*caller
	calls   atomic.Int64

	// The first reply, cut at its id if the request has one.
	head, tail []byte
}

type caller struct {
	line
	request []byte
	id      []byte // the part of request that holds the id; empty if there is none
}

// newGenerator connects to a server, makes one call and checks its reply in full.
func newGenerator(to *target, connections int, r request, in input) (_ *generator, err error) {
	g := new(generator)
	defer time.AfterFunc(callTimeout, g.close).Stop()
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	id, payload := strconv.Itoa(firstID), in.payload()
	fill := strings.NewReplacer("${THING}", in.thing(), "${ID}", id, "${PAYLOAD}", string(payload)).Replace
	r.path, r.body = fill(r.path), fill(r.body)
	if r.dial == nil {
		r.dial = dialHTTP
	}
	for range connections {
		c := new(caller)
		if c.line, c.request, err = r.dial(to, r); err != nil {
			return nil, err
		}
		if at := bytes.Index(c.request, []byte(id)); at >= 0 {
			c.id = c.request[at:][:len(id)]
		}
		g.callers = append(g.callers, c)
	}

	first := g.callers[0]
	reply, err := first.exchange(first.request)
	if err != nil {
		return nil, err
	}
	if err := r.check(reply, payload); err != nil {
		return nil, fmt.Errorf("wrong reply: %w: %.300s", err, reply)
	}
	g.head, g.tail, _ = bytes.Cut(bytes.Clone(reply), first.id)
	return g, nil
}

// run starts calls for the duration, at least one on each line, and waits
// for all of them. It returns how long each took.
func (g *generator) run(ctx context.Context, duration time.Duration) ([]time.Duration, error) {
	end := time.Now().Add(duration)
	defer time.AfterFunc(duration+callTimeout, g.close).Stop()
	latencies := make([][]time.Duration, len(g.callers))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range g.callers {
		group.Go(func() error {
			for ctx.Err() == nil {
				latency, err := g.call(c)
				latencies[i] = append(latencies[i], latency)
				if err != nil || time.Now().After(end) {
					return err
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}

func (g *generator) call(c *caller) (time.Duration, error) {
	if len(c.id) > 0 {
		strconv.AppendInt(c.id[:0], firstID+g.calls.Add(1), 10)
	}
	start := time.Now()
	reply, err := c.exchange(c.request)
	latency := time.Since(start)
	if err != nil {
		return 0, err
	}
	rest, sameHead := bytes.CutPrefix(reply, g.head)
	rest, ownID := bytes.CutPrefix(rest, c.id)
	if !sameHead || !ownID || !bytes.Equal(rest, g.tail) {
		return 0, fmt.Errorf("a reply differs from the first: %.300s", reply)
	}
	return latency, nil
}

func (g *generator) close() {
	for _, c := range g.callers {
		_ = c.Close() // Every reply has been read, or never will be.
	}
}
