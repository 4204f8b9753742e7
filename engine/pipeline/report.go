package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

const (
	maxLoggedName = 128
	// maxLoggedReason is in characters.
	maxLoggedReason = 512
)

// Event is how one call ended. It holds no argument.
type Event struct {
	Server *Server
	// Tool is the name that was asked for. Unless it is Known, it is the caller's text.
	Tool     string
	Known    bool
	Caller   string
	Start    time.Time
	Duration time.Duration
	// Result must not be kept.
	Result *call.Result
}

// Report records a call that was answered before it could reach the named server.
func (r *Runtime) Report(ctx context.Context, server string, event Event) {
	event.Server = &Server{Definition: Definition{Name: server}, runtime: r}
	event.Server.report(ctx, event, nil)
}

// report logs the call, and tells the observer. cause is the error behind a failure.
func (s *Server) report(ctx context.Context, event Event, cause error) {
	event.Tool, event.Duration = event.Tool[:min(len(event.Tool), maxLoggedName)], time.Since(event.Start)
	if observe := s.runtime.Observe; observe != nil {
		observe(event)
	}
	level, outcome, reason := slog.LevelInfo, "ok", ""
	switch result := event.Result; {
	case result.Question != nil:
		outcome = "input_required"
	case result.Failure != nil && result.Failure.Kind == call.Internal:
		level, outcome, reason = slog.LevelError, "handler_error", cause.Error()
	case result.Failure != nil:
		level, outcome, reason = slog.LevelWarn, "tool_error", fmt.Sprintf("%.*s", maxLoggedReason, result.Failure.Message)
	}
	handler := s.runtime.Log.Handler()
	if !handler.Enabled(ctx, level) {
		return
	}
	// Going to the handler skips the logger's search for a source line, which is never shown.
	record := slog.NewRecord(event.Start.Add(event.Duration), level, "tool call", 0)
	record.AddAttrs(
		slog.String("server", s.Name),
		slog.String("tool", event.Tool),
		slog.String("outcome", outcome),
		slog.Int64("duration_ms", event.Duration.Round(time.Millisecond).Milliseconds()),
	)
	if event.Caller != "" {
		record.AddAttrs(slog.String("caller", event.Caller))
	}
	if reason != "" {
		record.AddAttrs(slog.String("reason", reason))
	}
	_ = handler.Handle(ctx, record) // There is nowhere else to report it.
}
