package dataplane

import (
	"context"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

const (
	// swapCheck is how soon after a new state the caller of an open stream is checked again.
	swapCheck = 500 * time.Millisecond
	// expiryCheck is how often it is checked in any case, since tokens also expire.
	expiryCheck = 15 * time.Second
)

// openStreams are watched by one goroutine, since a worker may hold thousands that are idle.
type openStreams struct {
	mu sync.Mutex
	// set is nil while nothing watches it.
	set map[*openStream]struct{}
	// detached counts those that http.Server no longer knows of.
	detached sync.WaitGroup
}

type openStream struct {
	request *http.Request
	at      location
	end     context.CancelFunc

	// These say by which state, and when, it was last checked.
	checkedBy *State
	checkedAt time.Time
}

// opensStream reports whether a request may be answered for as long as its client likes.
func opensStream(r *http.Request) bool {
	return r.Method == http.MethodGet || slices.Contains(r.Header["Mcp-Method"], "subscriptions/listen")
}

// serveStream answers a request that opens a stream, and may return before that ends.
func (w *Worker) serveStream(out http.ResponseWriter, r *http.Request, at location, serve http.HandlerFunc) {
	answer := func(out http.ResponseWriter, r *http.Request) {
		r, done := w.whileAdmitted(r, at)
		defer done()
		serve(out, r)
	}
	w.streams.detached.Add(1)
	defer w.streams.detached.Done()
	detached := wire.Detach(out, r)
	if detached == nil {
		answer(out, r)
		return
	}
	w.streams.detached.Go(func() {
		defer func() {
			cause := recover()
			if detached.Close(cause == nil); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // It is never wrapped.
				w.config.Log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		answer(detached, detached.Request)
	})
}

// drain waits for the streams to end, and ends those that outlast ctx.
func (all *openStreams) drain(ctx context.Context) {
	ended := make(chan struct{})
	go func() { all.detached.Wait(); close(ended) }()
	select {
	case <-ended:
	case <-ctx.Done():
		all.mu.Lock()
		defer all.mu.Unlock()
		for stream := range all.set {
			stream.end()
		}
	}
}

// whileAdmitted ends a stream once its request would be refused.
func (w *Worker) whileAdmitted(r *http.Request, at location) (_ *http.Request, done func()) {
	ctx, end := context.WithCancel(r.Context())
	stream, all := &openStream{request: r, at: at, end: end}, &w.streams
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.set == nil {
		all.set = map[*openStream]struct{}{}
		go w.watchStreams()
	}
	all.set[stream] = struct{}{}
	return r.WithContext(ctx), func() {
		end()
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.set, stream)
	}
}

func (w *Worker) watchStreams() {
	for open := true; open; {
		time.Sleep(swapCheck)
		state := w.state.Load()
		var due []*openStream
		due, open = w.streams.due(state)
		for _, stream := range due {
			if !w.stillAdmits(stream.request, state, stream.at) {
				stream.end()
			}
		}
	}
}

// due returns the streams to check now, and whether any are open.
func (all *openStreams) due(state *State) (due []*openStream, open bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	for stream := range all.set {
		if stream.checkedBy != state || now.Sub(stream.checkedAt) >= expiryCheck {
			stream.checkedBy, stream.checkedAt, due = state, now, append(due, stream)
		}
	}
	if len(all.set) == 0 {
		all.set = nil
	}
	return due, all.set != nil
}

func (w *Worker) stillAdmits(r *http.Request, state *State, at location) bool {
	if at.agent != "" {
		if _, _, refused := w.agentAt(r, state, at); refused != nil {
			return false
		}
	}
	server := state.serverAt(at)
	if server == nil || server.definition.Public { // Removal ends streams by itself.
		return true
	}
	_, refused := w.identify(r, state, server, at)
	return refused == nil
}
