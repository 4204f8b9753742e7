package mcpclient

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// handshakeTimeout also bounds one reading of the tool list.
	handshakeTimeout = 30 * time.Second
	listTries        = 3
	relistInterval   = 10 * time.Minute
	// streamPatience is how long the first listing waits for the stream that announces changes.
	streamPatience = 500 * time.Millisecond

	firstRetry, lastRetry = time.Second, time.Minute
	// briefPause spaces out the attempts that callers or an upstream can cause.
	briefPause = 100 * time.Millisecond
	// steady is how long a session must last for its loss to count as the first.
	steady = 10 * time.Second
)

// ErrSilent is why an upstream is down that took too long to greet us or to list its tools.
var ErrSilent = errors.New("it did not answer within " + handshakeTimeout.String())

// orSilence names the wait as the cause, and not the step that it happened to cut short.
func orSilence(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), ErrSilent) {
		return ErrSilent
	}
	return err
}

// supervise connects, and connects again with backoff, until the upstream is closed.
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
	dialing, cancel := context.WithTimeoutCause(u.life, handshakeTimeout, ErrSilent)
	session, err := Dial(dialing, u.spec, u.options)
	if cancel(); err != nil {
		return false, orSilence(dialing, err)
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
	ctx, cancel := context.WithTimeoutCause(ctx, handshakeTimeout, ErrSilent)
	defer cancel()
	u.forgetWake()
	tools, err := session.Tools(ctx)
	// Giving the session up would end the calls that are running on it.
	for try := 1; answered(err) && u.Peek().Session == session && try < listTries; try++ {
		u.sleep(briefPause<<try, nil)
		tools, err = session.Tools(ctx)
	}
	if err != nil {
		return orSilence(ctx, err)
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
	for delay, offered := briefPause, false; ; delay = min(2*delay, lastRetry) {
		started, reopening := time.Now(), delay > briefPause
		err := session.watch(ctx, func() {
			offered = true
			if open(); reopening {
				u.Doubt()
				u.followed.tell(func(string) bool { return true })
			}
		}, u.hear)
		// A server may refuse a new stream because it has not yet seen the last one go.
		if ctx.Err() != nil || errors.Is(err, errNoStream) && !offered {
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

func (u *Upstream) hear(m *Message) {
	switch m.Method {
	case "notifications/resources/updated":
		u.followed.announce(rawjson.Text(rawjson.Member(m.Params, "uri")))
	case "notifications/tools/list_changed":
		u.Doubt()
		u.publish(func(s *State) { s.Changes.Tools++ })
	case "notifications/prompts/list_changed":
		u.publish(func(s *State) { s.Changes.Prompts++ })
	case "notifications/resources/list_changed":
		u.publish(func(s *State) { s.Changes.Resources++ })
	}
}
