package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
)

// tracedLog adds the trace and span to the lines that are written during a traced call.
type tracedLog struct{ slog.Handler }

func (h tracedLog) Handle(ctx context.Context, record slog.Record) error {
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		record = record.Clone()
		record.AddAttrs(slog.String("trace_id", span.TraceID().String()), slog.String("span_id", span.SpanID().String()))
	}
	return h.Handler.Handle(ctx, record)
}

func (h tracedLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return tracedLog{h.Handler.WithAttrs(attrs)}
}

func (h tracedLog) WithGroup(name string) slog.Handler { return tracedLog{h.Handler.WithGroup(name)} }

// complaints hears the SDK's errors. It answers a bad setting by saying so and going
// on with a default, so those from start-up are kept, to fail it. Later ones are logged.
type complaints struct {
	log *slog.Logger

	mu      sync.Mutex
	started bool
	early   []error
}

func hearSDK(log *slog.Logger) *complaints {
	c := &complaints{log: log}
	otel.SetErrorHandler(c)
	otel.SetLogger(logr.New(c))
	return c
}

// takeOver ends start-up, and returns what was wrong with it.
func (c *complaints) takeOver() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started = true; c.early != nil {
		return fmt.Errorf("an OTEL_* variable cannot be used: %w", c.early[0])
	}
	return nil
}

func (c *complaints) Handle(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started {
		warn(c.log, err)
	} else {
		c.early = append(c.early, err)
	}
}

// Error keeps only variables' names from the details, since a header's value is a secret.
func (c *complaints) Error(err error, message string, details ...any) {
	for i := 1; i < len(details); i += 2 {
		if details[i-1] == "environment variable" {
			message = fmt.Sprintf("%v: %s", details[i], message)
		}
	}
	c.Handle(fmt.Errorf("%s: %w", message, err))
}

func (*complaints) Init(logr.RuntimeInfo)            {}
func (*complaints) Enabled(int) bool                 { return false }
func (*complaints) Info(int, string, ...any)         {}
func (c *complaints) WithValues(...any) logr.LogSink { return c }
func (c *complaints) WithName(string) logr.LogSink   { return c }

var anyURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^\s"]*[^\s":]`) })

// warn leaves out the collector's URL, whose path or query may hold a key.
func warn(log *slog.Logger, err error) {
	log.Warn("telemetry was not sent", "reason", anyURL().ReplaceAllString(err.Error(), "the collector"))
}
