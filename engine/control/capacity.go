package control

import (
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// Occupancy counts one server's calls in flight.
type Occupancy struct {
	Limit    int64
	inFlight atomic.Int64
}

// Enter refuses a call that would pass the limit. One that it admits must Leave.
func (o *Occupancy) Enter() error {
	for {
		count := o.inFlight.Load()
		if count >= o.Limit {
			return call.Failf(call.Overloaded, "the call was not sent, because this server is at its limit of %d at once; try again shortly", o.Limit)
		}
		if o.inFlight.CompareAndSwap(count, count+1) {
			return nil
		}
	}
}

// Leave undoes Enter.
func (o *Occupancy) Leave() { o.inFlight.Add(-1) }

// Clear drops every stored answer.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.stored) > 0 {
		c.dropOldest()
	}
}
