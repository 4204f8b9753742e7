package main

import (
	"bufio"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
)

// logDelay is how long a line may wait for company. A write to stderr for each
// call would cost more than checking the call does.
const logDelay = 20 * time.Millisecond

var logLevels = map[string]slog.Level{
	"debug": slog.LevelDebug, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
}

// newLogger returns a logger of JSON lines on stderr. Call flush before exiting.
func newLogger() (log *slog.Logger, flush func()) {
	out := &batchedLines{pending: bufio.NewWriterSize(os.Stderr, 64<<10)}
	level := logLevels[strings.ToLower(os.Getenv("MCP_BEAVER_LOG_LEVEL"))]
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})), out.flush
}

// batchedLines gathers whole lines, and writes them within logDelay.
type batchedLines struct {
	mu      sync.Mutex
	pending *bufio.Writer
}

func (b *batchedLines) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(line) > b.pending.Available() {
		_ = b.pending.Flush() // The write below reports the same error.
	}
	if b.pending.Buffered() == 0 {
		time.AfterFunc(logDelay, b.flush)
	}
	return b.pending.Write(line)
}

func (b *batchedLines) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.pending.Flush() // There is nowhere else to report it.
}
