package dataplane

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	// bodyTimeout does not bound a call or a stream: net/http lifts it once the body is read.
	bodyTimeout  = time.Minute
	idleTimeout  = 2 * time.Minute
	drainTimeout = 5 * time.Second
)

// Serve answers on the listener until ctx ends. Then it lets calls finish for a
// few seconds, and closes what remains.
func (w *Worker) Serve(ctx context.Context, listener net.Listener) error {
	defer w.runtime.Close()
	w.exposed.Store(!isLoopback(listener.Addr().String()))
	server := &http.Server{
		Handler:           w,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(w.config.Log.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	w.draining.Store(true)
	w.mcp.Drain()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
