package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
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

// A generator keeps one request in flight on each of its connections.
//
// It has to be cheaper than the fastest server, or that server would sit idle. So
// it writes prepared bytes to bare connections, and decodes only the first reply:
// a later one must be the same bytes around its own id.
type generator struct {
	connections []*connection
	calls       atomic.Int64

	// The first reply, cut at its id if the request has one.
	head, tail []byte
}

type connection struct {
	net.Conn
	reader  *bufio.Reader
	request []byte
	id      []byte // the part of request that holds the id; empty if there is none
	reply   bytes.Buffer
}

// newGenerator connects to addr, makes one call and checks its reply in full.
func newGenerator(addr string, connections int, req request, thing string, payload []byte) (_ *generator, err error) {
	g := new(generator)
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	id := strconv.Itoa(firstID)
	for range connections {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return nil, err
		}
		c := &connection{Conn: conn, reader: bufio.NewReader(conn), request: req.render(addr, thing, id)}
		if at := bytes.Index(c.request, []byte(id)); at >= 0 {
			c.id = c.request[at:][:len(id)]
		}
		g.connections = append(g.connections, c)
	}

	first := g.connections[0]
	if err := first.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return nil, err
	}
	reply, err := first.exchange()
	if err != nil {
		return nil, err
	}
	if err := req.check(reply, payload); err != nil {
		return nil, fmt.Errorf("wrong reply: %w: %.300s", err, reply)
	}
	g.head, g.tail, _ = bytes.Cut(bytes.Clone(reply), first.id)
	return g, nil
}

func (r request) render(addr, thing, id string) []byte {
	fill := strings.NewReplacer("${THING}", thing, "${ID}", id).Replace
	body := fill(r.body)
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\n"+
		"Host: %s\r\n"+
		"Accept: application/json, text/event-stream\r\n"+
		"Content-Type: application/json\r\n"+
		"Mcp-Protocol-Version: 2025-06-18\r\n"+
		"%sContent-Length: %d\r\n\r\n%s", r.method, fill(r.path), addr, r.headers, len(body), body)
}

// run starts calls for the duration, at least one on each connection, and waits
// for all of them. It returns how long each took.
func (g *generator) run(ctx context.Context, duration time.Duration) ([]time.Duration, error) {
	end := time.Now().Add(duration)
	latencies := make([][]time.Duration, len(g.connections))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range g.connections {
		group.Go(func() error {
			if err := c.SetDeadline(end.Add(callTimeout)); err != nil {
				return err
			}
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

func (g *generator) call(c *connection) (time.Duration, error) {
	if len(c.id) > 0 {
		strconv.AppendInt(c.id[:0], firstID+g.calls.Add(1), 10)
	}
	start := time.Now()
	reply, err := c.exchange()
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

// exchange sends the request and returns the reply's body, which the next exchange overwrites.
func (c *connection) exchange() ([]byte, error) {
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	c.reply.Reset()
	if _, err := c.reply.ReadFrom(resp.Body); err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %s: %.300s", resp.Status, &c.reply)
	}
	return c.reply.Bytes(), nil
}

func (g *generator) close() {
	for _, c := range g.connections {
		_ = c.Close() // Every reply has been read.
	}
}
