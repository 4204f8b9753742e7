package agents

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	tick = 250 * time.Millisecond
	// Every so many ticks, all is looked at again, and all is reported again.
	glanceTicks, reportTicks = 40, 240
)

func (g *Gateway) every(chore func(count int)) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for count := 1; ; count++ {
		select {
		case <-ticker.C:
			chore(count)
		case <-g.life.Done():
			return
		}
	}
}

// tend notices changes behind the links, and lets go of whatever idle owners hold.
func (g *Gateway) tend(count int) {
	now, s := time.Now(), g.current.Load()
	for h, k := range g.keepers.Range {
		if k := k.(*keeper); k.version != s.version(h.(holding)) || now.Sub(time.Unix(0, k.used.Load())) > g.Idle {
			g.keepers.CompareAndDelete(h, k)
		}
	}
	if count%glanceTicks == 0 { // Nothing tells of a change behind a pushed proxy.
		g.generation.Add(1)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for key, l := range g.links {
		if seen := l.look(); seen != l.seen {
			l.seen = seen
			g.generation.Add(1)
		}
		if l.used.Swap(false) || l.users.Load() > 0 || l.shared {
			l.idleSince = now
		} else if now.Sub(l.idleSince) >= g.Idle {
			g.retire(key)
		}
	}
	g.retired = slices.DeleteFunc(g.retired, func(l *link) bool {
		unused := l.users.Load() == 0
		if unused {
			g.tasks.Go(l.close)
		}
		return unused
	})
}

// report tells the control plane what it cannot know. What fails is tried again.
func (g *Gateway) report(count int) {
	g.relabel()
	all := g.reportAll.Swap(false) || count%reportTicks == 0
	var reports []*beaverv1.UpstreamReport
	g.mu.RLock()
	for key, l := range g.links {
		if seen := l.look(); seen != (sight{}) && (all || seen != l.reported) {
			l.reported, reports = seen, append(reports, seen.report(key))
		}
	}
	g.mu.RUnlock()
	for some := range slices.Chunk(reports, 200) {
		if g.Control.Report(g.life, some) != nil {
			g.reportAll.Store(true)
			return
		}
	}
}

func (s sight) report(key linkKey) *beaverv1.UpstreamReport {
	report := &beaverv1.UpstreamReport{Server: key.server, Holder: string(key.holder), Down: strings.ToValidUTF8(fmt.Sprintf("%.500s", s.down), "")}
	if s.catalog != nil {
		for _, t := range s.catalog.Tools[:min(len(s.catalog.Tools), 2000)] {
			report.Tools = append(report.Tools, fmt.Sprintf("%.128s", t.Name))
		}
	}
	return report
}

// relabel restores a label that was cleared while this worker, out of touch, still relied on it.
func (g *Gateway) relabel() {
	s := g.current.Load()
	for id, standing := range s.standings {
		if standing.GetOutside() || s.Agent(id) == nil {
			continue
		}
		if served, known := g.served.Load(id); known && served.(*atomic.Int64).Load() > standing.GetCleared().AsTime().UnixNano() {
			if _, err := g.Control.Admit(g.life, &beaverv1.AdmitCallRequest{Agent: id, Labels: true}); err != nil {
				return
			}
		}
	}
}
