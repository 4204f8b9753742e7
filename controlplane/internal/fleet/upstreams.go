package fleet

import (
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// reportLifetime outlasts the interval at which workers repeat their reports.
const reportLifetime = 3 * time.Minute

// Upstreams remembers what workers last said of their connections to the
// gateway's servers. The zero value knows of none.
type Upstreams struct {
	mu      sync.Mutex
	reports map[[3]string]*report // by worker, server and holder
}

type report struct {
	*beaverv1.UpstreamReport
	expiry *time.Timer
}

// Note replaces a worker's earlier reports of the same connections.
func (u *Upstreams) Note(worker string, reports []*beaverv1.UpstreamReport) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.reports == nil {
		u.reports = map[[3]string]*report{}
	}
	for _, next := range reports {
		key := [3]string{worker, next.GetServer(), next.GetHolder()}
		if known := u.reports[key]; known != nil {
			known.UpstreamReport = next
			known.expiry.Reset(reportLifetime)
			continue
		}
		u.reports[key] = &report{next, time.AfterFunc(reportLifetime, func() {
			u.mu.Lock()
			defer u.mu.Unlock()
			delete(u.reports, key)
		})}
	}
}

// Of returns nil if the worker has no such connection.
func (u *Upstreams) Of(worker, server string, holder owner.ID) *beaverv1.UpstreamReport {
	u.mu.Lock()
	defer u.mu.Unlock()
	if known := u.reports[[3]string{worker, server, string(holder)}]; known != nil {
		return known.UpstreamReport
	}
	return nil
}
