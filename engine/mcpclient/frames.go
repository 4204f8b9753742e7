package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"
)

// edge is how much is kept of each end of a message that is over the limit. Its
// id is at one end or the other.
const edge = 256

// maxSkipped is how much of such a message is passed over, before it counts as endless.
const maxSkipped = 128 << 20

// TooLargeError reports a message that was over the limit, and has been skipped.
type TooLargeError struct {
	Limit int64
	ends  [2][]byte
	// unfinished is set if its end was not reached.
	unfinished bool
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("its reply is over the limit of %d bytes", e.Limit)
}

var (
	responseHead = regexp.MustCompile(`^(?:data: ?)?\s*\{(?:\s*(?:"jsonrpc"\s*:\s*"2.0"|"id"\s*:\s*(\d+))\s*,)*\s*"(?:result|error)"`)
	responseTail = regexp.MustCompile(`"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
)

// answers returns the id of the request that the message was the response to, or 0.
// The id of an upstream's own request says nothing about ours.
func (e *TooLargeError) answers() int64 {
	match := responseHead.FindSubmatch(e.ends[0])
	if match != nil && match[1] == nil {
		match = responseTail.FindSubmatch(e.ends[1])
	}
	if match == nil {
		return 0
	}
	return requestID(match[1])
}

// frames cuts a stream into messages.
type frames struct {
	in    *bufio.Reader
	limit int64
	// resumes makes an oversized message be read to its end, so that the stream can go on.
	resumes bool
	// grow, when set, moves what is held to memory with room for size bytes.
	grow func(held []byte, size int) ([]byte, error)

	// lastID and retry say where and when a stream of events may be taken up again.
	lastID string
	retry  time.Duration
	// source is behind in, when that is a stream of events. begun is set after its first line.
	source plainLines
	begun  bool
}

// readEvents starts on a stream of server-sent events.
func (f *frames) readEvents(r io.Reader) {
	f.source, f.begun = plainLines{Reader: r}, false
	f.in.Reset(&f.source)
}

// plainLines ends every line with LF, where events may also have CR or CRLF.
type plainLines struct {
	io.Reader
	afterCR bool
}

func (l *plainLines) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for rest := p[:n]; len(rest) > 0; {
		if l.afterCR {
			rest = bytes.TrimPrefix(rest, []byte("\n"))
		}
		var line []byte
		line, rest, l.afterCR = bytes.Cut(rest, []byte("\r"))
		if kept = append(kept, line...); l.afterCR {
			kept = append(kept, '\n')
		}
	}
	return len(kept), err
}

// line appends the next line to dst, without its end.
func (f *frames) line(dst []byte) ([]byte, error) {
	for {
		piece, err := f.in.ReadSlice('\n')
		size := len(dst) + len(piece)
		if int64(size) > f.limit+edge {
			return nil, f.skip(append(dst, piece...), err)
		}
		if f.grow != nil && size > cap(dst) {
			var failed error
			if dst, failed = f.grow(dst, size); failed != nil {
				return nil, failed
			}
		}
		dst = append(dst, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSuffix(bytes.TrimSuffix(dst, []byte("\n")), []byte("\r")), err
		}
	}
}

func (f *frames) skip(start []byte, err error) error {
	head, tail := bytes.Clone(start[:edge]), bytes.Clone(start[len(start)-edge:])
	for skipped := 0; f.resumes && errors.Is(err, bufio.ErrBufferFull) && skipped < maxSkipped; {
		var piece []byte
		piece, err = f.in.ReadSlice('\n')
		tail, skipped = append(tail, piece...), skipped+len(piece)
		tail = append(tail[:0], tail[len(tail)-edge:]...)
	}
	return &TooLargeError{Limit: f.limit, ends: [2][]byte{head, tail}, unfinished: errors.Is(err, bufio.ErrBufferFull)}
}

// event returns the next server-sent event that has data.
func (f *frames) event() (name string, data []byte, err error) {
	// start is where the data begins, past the first line's field name.
	for start, id := -1, f.lastID; ; {
		at := len(data)
		if data, err = f.line(data); err != nil {
			return "", nil, err
		}
		if !f.begun {
			data, f.begun = bytes.TrimPrefix(data, []byte("\uFEFF")), true
		}
		field, value, _ := bytes.Cut(data[min(at, len(data)):], []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(data) <= at:
			// Only now, or a stream that broke within an event would be taken up after it.
			if f.lastID = id; start >= 0 && len(bytes.TrimSpace(data[start:])) > 0 {
				return name, data[start:], nil
			}
			name, data, start = "", data[:0], -1
		case string(field) == "data" && start < 0:
			start = len(data) - len(value)
		case string(field) == "data":
			data = append(append(data[:at], '\n'), value...)
		case string(field) == "event":
			name, data = string(value), data[:at]
		case string(field) == "id":
			id, data = string(value), data[:at]
		case string(field) == "retry":
			milliseconds, _ := strconv.ParseUint(string(value), 10, 16) // Too large gives the largest.
			f.retry, data = time.Duration(milliseconds)*time.Millisecond, data[:at]
		default:
			data = data[:at]
		}
	}
}

// message returns the data of the next event that holds a message. Servers send
// other kinds to keep a stream alive.
func (f *frames) message() ([]byte, error) {
	for {
		if name, data, err := f.event(); err != nil || name == "" || name == "message" {
			return data, err
		}
	}
}

func newFrames(r io.Reader, limit int64) *frames {
	return &frames{in: bufio.NewReaderSize(r, 64<<10), limit: limit, resumes: true}
}
