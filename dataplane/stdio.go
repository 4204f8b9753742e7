package dataplane

import (
	"context"
	"errors"
	"io"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
)

// ServeStdio serves the root server to the one client at the other end of in and
// out. It returns when ctx ends, or once in has ended and every call is answered.
func (w *Worker) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	state := w.state.Load()
	if state == nil || state.Servers[state.Root] == nil {
		return errors.New("there is no root server to serve")
	}
	// A handler of its own, since the end of this client drains it.
	handler := mcp.NewHandler(w.config.Log, w.config.MaxMCPBytes, w.config.MaxBytesInFlight, mcp.Alone{})
	return handler.ServeStdio(ctx, in, out, state.Servers[state.Root].endpoint)
}

// Close ends open streams and upstream connections, as Serve does when it returns.
func (w *Worker) Close() {
	w.mcp.Drain()
	w.runtime.Close()
}
