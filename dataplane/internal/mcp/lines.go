package mcp

import (
	"bufio"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// readLine passes over the rest of a line that is too long, so that the next can be read.
func readLine(in *bufio.Reader, limit int64) (line []byte, whole bool, err error) {
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		if whole = whole && int64(len(line)+len(piece)) <= limit+int64(len("\r\n")); whole {
			line = append(line, piece...)
		}
	}
	return line, whole, err
}

// lineStream writes each message on a line of its own.
type lineStream struct {
	mu  sync.Mutex
	out *bufio.Writer
	// broken is called when the client no longer reads.
	broken func()
	closed atomic.Bool
}

func (l *lineStream) Event(_ string, data wire.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return io.ErrClosedPipe
	}
	wire.Send("", data, "\n", func(part []byte) { _, _ = l.out.Write(part) }) // Flush reports any error.
	// Other answers that are ready can then leave in the same write.
	l.mu.Unlock()
	runtime.Gosched()
	l.mu.Lock()
	err := l.out.Flush()
	if err != nil {
		l.broken()
	}
	return err
}

func (*lineStream) Ping() error   { return nil }
func (*lineStream) Started() bool { return true }
func (l *lineStream) Close()      { l.closed.Store(true) }
