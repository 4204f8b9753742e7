package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Upstream keeps a session with one upstream, and its list of tools, current. It
// connects when it is first needed.
type Upstream struct {
	spec    *beaverv1.McpUpstream
	options Options

	state atomic.Pointer[State]
	// publishing orders the changes of state.
	publishing sync.Mutex
	// wake asks for a new listing, or for a new attempt to connect.
	wake chan struct{}

	followed followed

	start sync.Once
	life  context.Context
	stop  context.CancelFunc
	done  sync.WaitGroup
}

// State is what is known of an upstream at one time. It never changes.
type State struct {
	// Session is nil while the upstream is down, and Err then says why.
	Session *Session
	Err     error
	// Catalog is nil until the upstream has been listed, and then outlasts an outage.
	Catalog *Catalog
	// Changes counts the upstream's announcements.
	Changes Changes

	// unsure is set while the catalog may be out of date, and is being read again.
	unsure bool
	// Replaced closes when there is a newer state.
	Replaced chan struct{}
}

// Changes counts how often an upstream has said that each of its lists changed.
type Changes struct{ Tools, Prompts, Resources int }

// Catalog is one reading of an upstream's tools.
type Catalog struct {
	Tools  []*Tool
	ByName map[string]*Tool
}

// NewUpstream reads no secret and opens no connection.
func NewUpstream(spec *beaverv1.McpUpstream, o Options) *Upstream {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	u := &Upstream{spec: spec, options: o, wake: make(chan struct{}, 1)}
	u.life, u.stop = context.WithCancel(context.Background())
	u.state.Store(&State{unsure: true, Err: errors.New("it has not been reached yet"), Replaced: make(chan struct{})})
	return u
}

// Peek returns the state as it is, and starts nothing.
func (u *Upstream) Peek() *State { return u.state.Load() }

// Await returns the state once it is known. If a server is down it is tried again
// first. A command is not, since that would undo its backoff.
func (u *Upstream) Await(ctx context.Context) (*State, error) {
	state := u.Peek()
	if state.Session != nil && !state.unsure {
		return state, nil
	}
	u.start.Do(func() { u.done.Go(u.supervise) })
	if !state.unsure && u.spec.GetCommand() == nil {
		u.Doubt()
	}
	// One new listing is enough, or an upstream that keeps announcing changes would starve its calls.
	stale := state.Catalog
	for state = u.Peek(); state.unsure && (state.Catalog == stale || state.Session == nil); state = u.Peek() {
		select {
		case <-state.Replaced:
		case <-u.life.Done():
			return nil, errors.New("it has been removed")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return state, nil
}

// Doubt holds calls back until the upstream has been listed again, since it may
// have restarted or changed.
func (u *Upstream) Doubt() {
	u.publish(func(s *State) {
		s.unsure = true
		select {
		case u.wake <- struct{}{}:
		default:
		}
	})
}

// Overdue says that a request ran out of time. Nothing else would restart a command that
// is stuck, so it must show that it can still list its tools.
func (u *Upstream) Overdue() {
	if u.spec.GetCommand() != nil {
		u.Doubt()
	}
}

// Close ends the session, and returns once a command's processes are gone.
func (u *Upstream) Close() error {
	u.stop()
	u.start.Do(func() {})
	u.done.Wait()
	return nil
}

func (u *Upstream) publish(change func(*State)) {
	u.publishing.Lock()
	defer u.publishing.Unlock()
	previous := u.Peek()
	next := *previous
	change(&next)
	next.Replaced = make(chan struct{})
	u.state.Store(&next)
	close(previous.Replaced)
}
