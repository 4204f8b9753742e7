package agents

import (
	"context"
	"fmt"
	"maps"
	"time"
)

// glimpse is what decides the tools of one source.
type glimpse struct{ grant, tools string }

// Watch opens no connection and keeps none open, so a client that only listens is idle.
func (r roster) Watch(ctx context.Context, changed func()) {
	generation, before := r.generation.Load(), r.glance(nil)
	go func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
			if now := r.generation.Load(); now != generation {
				after := r.glance(before)
				if !maps.Equal(before, after) {
					changed()
				}
				generation, before = now, after
			}
		}
	}()
}

// glance takes a connection that is closed to be as it was before.
func (r roster) glance(before map[string]glimpse) map[string]glimpse {
	v, now := r.view(r.id), map[string]glimpse{}
	if v == nil {
		return now
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for prefix, from := range v.byPrefix {
		r.mu.RLock()
		l := r.links[from.key]
		r.mu.RUnlock()
		seen := glimpse{grant: fmt.Sprint(from.identity, from.Patterns, from.Server.GetOnly().GetPatterns(), from.Server.GetExcept())}
		if o := r.listed(ctx, from, l); o != nil {
			seen.tools = o.digest
		} else if from.Server.GetPushed() == "" && (l == nil || l.look() == sight{}) {
			seen.tools = before[prefix].tools
		}
		now[prefix] = seen
	}
	return now
}
