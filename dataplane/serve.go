package dataplane

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

const (
	headerTimeout = 10 * time.Second
	// bodyTimeout does not bound a call or a stream: net/http lifts it once the body is read.
	bodyTimeout = time.Minute
	idleTimeout = 2 * time.Minute
	// maxHeaderBytes is what anyone can make a connection hold, before any token is checked.
	maxHeaderBytes = 64 << 10

	defaultDrainTimeout = 5 * time.Second
	// handshakeTime lets connections that have begun be accepted, and send their requests.
	handshakeTime = 50 * time.Millisecond
)

// Serve answers on the listener until ctx ends. Then it lets calls finish, and
// closes what remains.
func (w *Worker) Serve(ctx context.Context, listener net.Listener) error {
	defer w.runtime.Close()
	defer w.agents.Close()
	w.exposed.Store(!isLoopback(listener.Addr().String()))
	var unread unreadConnections
	server := &http.Server{
		Handler:           w,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(w.config.Log.Handler(), slog.LevelError),
	}
	if w.config.DrainDelay > 0 {
		server.ConnState = unread.track
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(wire.Listen(server, listener)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	w.draining.Store(true)
	if w.config.DrainDelay > 0 {
		w.leaveBalancer(listener, &unread)
	}
	w.mcp.Drain()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), w.config.DrainTimeout)
	defer cancel()
	if server.Shutdown(ctx); ctx.Err() != nil { //nolint:errcheck // Its other error is that the listener was closed above.
		_ = server.Close()
	}
	w.streams.drain(ctx)
	return nil
}

// leaveBalancer stops taking requests in such a way that a balancer can send each
// to another worker. A refused connection allows that; one that is reset, after
// its request may have been read, does not. So replies close their connections
// for a while, and then the listener closes with nothing in its queue.
func (w *Worker) leaveBalancer(listener net.Listener, unread *unreadConnections) {
	time.Sleep(w.config.DrainDelay)
	ignoreNewConnections(listener)
	time.Sleep(handshakeTime)
	_ = listener.Close()
	// Shutdown drops a request that it has not read yet.
	for range time.Second / handshakeTime {
		if time.Sleep(handshakeTime); unread.none() {
			return
		}
	}
}

// unreadConnections are those that have been accepted, and have sent no request yet.
type unreadConnections struct{ set sync.Map }

func (u *unreadConnections) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.set.Store(conn, nil)
	} else if _, unread := u.set.Load(conn); unread {
		u.set.Delete(conn)
	}
}

func (u *unreadConnections) none() bool {
	for range u.set.Range {
		return false
	}
	return true
}
