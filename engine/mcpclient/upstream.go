package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// handshakeTimeout also bounds one reading of the tool list.
	handshakeTimeout = 30 * time.Second
	relistInterval   = 10 * time.Minute
	// streamPatience is how long the first listing waits for the stream that announces changes.
	streamPatience = 500 * time.Millisecond

	firstRetry, lastRetry = time.Second, time.Minute
	// briefPause spaces out the attempts that callers or an upstream can cause.
	briefPause = 100 * time.Millisecond
	// steady is how long a session must last for its loss to count as the first.
	steady = 10 * time.Second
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

func (u *Upstream) supervise() {
	for delay := time.Duration(0); u.life.Err() == nil; {
		started := time.Now()
		listed, err := u.connect()
		switch {
		case u.life.Err() != nil:
			return
		case listed && time.Since(started) >= steady:
			delay = 0
		case listed:
			delay = min(max(2*delay, briefPause), lastRetry)
		default:
			delay = min(max(2*delay, firstRetry), lastRetry)
		}
		if previous := u.Peek().Err; previous == nil || previous.Error() != err.Error() {
			u.options.Log.Warn("the upstream is down", "reason", err.Error())
		}
		// After a short break, calls are better off waiting than being refused.
		u.publish(func(s *State) {
			s.Session, s.Err, s.unsure = nil, err, listed && delay < firstRetry
			u.forgetWake()
		})
		u.sleep(briefPause, nil)
		u.sleep(delay-briefPause+rand.N(delay/4+1), u.wake)
	}
}

func (u *Upstream) forgetWake() {
	select {
	case <-u.wake:
	default:
	}
}

func (u *Upstream) sleep(duration time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(duration):
	case <-wake:
	case <-u.life.Done():
	}
}

// connect runs one session until it is lost.
func (u *Upstream) connect() (listed bool, _ error) {
	dialing, cancel := context.WithTimeout(u.life, handshakeTimeout)
	session, err := Dial(dialing, u.spec, u.options)
	if cancel(); err != nil {
		return false, err
	}
	ctx, cancel := context.WithCancel(u.life)
	opened := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() { u.watch(ctx, session, sync.OnceFunc(func() { close(opened) })) })
	defer func() {
		cancel()
		session.Close()
		watching.Wait()
	}()
	u.sleep(streamPatience, opened)

	for ; ctx.Err() == nil; listed = true {
		if err := u.list(ctx, session); err != nil {
			return listed, err
		}
		u.sleep(briefPause, nil)
		u.sleep(relistInterval, u.wake)
	}
	return listed, ctx.Err()
}

func (u *Upstream) list(ctx context.Context, session *Session) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	u.forgetWake()
	tools, err := session.Tools(ctx)
	if err != nil {
		return err
	}
	catalog := &Catalog{Tools: tools, ByName: make(map[string]*Tool, len(tools))}
	for _, tool := range tools {
		catalog.ByName[tool.Name] = tool
	}
	u.publish(func(s *State) { s.Session, s.Err, s.Catalog, s.unsure = session, nil, catalog, len(u.wake) > 0 })
	return nil
}

// watch keeps the stream of notifications open. Whenever it breaks, something may
// have been missed.
func (u *Upstream) watch(ctx context.Context, session *Session, open func()) {
	defer open()
	for delay := briefPause; ; delay = min(2*delay, lastRetry) {
		started, reopening := time.Now(), delay > briefPause
		err := session.watch(ctx, func() {
			if open(); reopening {
				u.Doubt()
			}
		}, u.hear)
		if ctx.Err() != nil || errors.Is(err, errNoStream) {
			return
		}
		if u.Doubt(); time.Since(started) >= steady {
			delay = briefPause
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

func (u *Upstream) hear(method string) {
	switch method {
	case "notifications/tools/list_changed":
		u.Doubt()
		u.publish(func(s *State) { s.Changes.Tools++ })
	case "notifications/prompts/list_changed":
		u.publish(func(s *State) { s.Changes.Prompts++ })
	case "notifications/resources/list_changed":
		u.publish(func(s *State) { s.Changes.Resources++ })
	}
}
