package pipeline

import (
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/transport"
)

// capacity bounds what a server holds. A nil one sets no bound.
type capacity struct {
	occupancy *control.Occupancy

	idleTimeout time.Duration
	idle        *time.Timer
	caches      []*control.Cache
}

// ownTransport is the connection pool of a server that has an idle timeout.
type ownTransport struct{ *transport.Transport }

func (t ownTransport) Close() error {
	t.CloseIdleConnections()
	return nil
}

func (l *loader) loadCapacity() {
	rule := l.Policy.GetCapacity()
	if rule == nil {
		return
	}
	c := &capacity{idleTimeout: rule.GetIdleTimeout().AsDuration()}
	if limit := rule.GetMaxCallsInFlight(); limit > 0 {
		c.occupancy = share(l.Server, rule, func() *control.Occupancy { return &control.Occupancy{Limit: int64(limit)} })
	}
	if c.idleTimeout > 0 {
		c.idle = time.AfterFunc(c.idleTimeout, c.dropCaches)
		c.idle.Stop() // The first call starts it.
	}
	// The shared pool soon drops what is idle in any case.
	if c.idleTimeout > 0 && c.idleTimeout < l.transport.IdleConnTimeout {
		l.transport = share(l.Server, rule.GetIdleTimeout(), func() ownTransport {
			own := l.transport.Clone()
			own.IdleConnTimeout = c.idleTimeout
			return ownTransport{transport.New(own)}
		}).Transport
	}
	l.capacity = c
}

func (c *capacity) mind(cache *control.Cache) {
	if c != nil {
		c.caches = append(c.caches, cache)
	}
}

func (c *capacity) dropCaches() {
	for _, cache := range c.caches {
		cache.Clear()
	}
}

func (c *capacity) enter() error {
	if c == nil || c.occupancy == nil {
		return nil
	}
	return c.occupancy.Enter()
}

func (c *capacity) leave() {
	if c != nil && c.occupancy != nil {
		c.occupancy.Leave()
	}
	if c != nil && c.idle != nil {
		c.idle.Reset(c.idleTimeout)
	}
}

func (c *capacity) close() {
	if c != nil && c.idle != nil {
		c.idle.Stop()
	}
}
