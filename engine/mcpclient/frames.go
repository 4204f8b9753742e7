package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// edge is how much is kept of each end of a message that is over the limit. Its
// id is at one end or the other.
const edge = 256

// TooLargeError reports a message that was over the limit, and has been skipped.
type TooLargeError struct {
	Limit int64
	ends  [2][]byte
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("its reply is over the limit of %d bytes", e.Limit)
}

// frames cuts a stream into messages.
type frames struct {
	in    *bufio.Reader
	limit int64
	// resumes makes an oversized message be read to its end, so that the stream can go on.
	resumes bool
	// grow, when set, moves what is held to memory with room for size bytes.
	grow func(held []byte, size int) ([]byte, error)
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
	for f.resumes && errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = f.in.ReadSlice('\n')
		tail = append(tail, piece...)
		tail = append(tail[:0], tail[len(tail)-edge:]...)
	}
	return &TooLargeError{Limit: f.limit, ends: [2][]byte{head, tail}}
}

// event returns the next server-sent event that has data.
func (f *frames) event() (name string, data []byte, err error) {
	// start is where the data begins, past the first line's field name.
	for start := -1; ; {
		at := len(data)
		if data, err = f.line(data); err != nil {
			return "", nil, err
		}
		field, value, _ := bytes.Cut(data[min(at, len(data)):], []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(data) <= at && start >= 0 && len(bytes.TrimSpace(data[start:])) > 0:
			return name, data[start:], nil
		case len(data) <= at:
			name, data, start = "", data[:0], -1
		case string(field) == "data" && start < 0:
			start = len(data) - len(value)
		case string(field) == "data":
			data = append(append(data[:at], '\n'), value...)
		case string(field) == "event":
			name, data = string(value), data[:at]
		default:
			data = data[:at]
		}
	}
}

func newFrames(r io.Reader, limit int64) *frames {
	return &frames{in: bufio.NewReaderSize(r, 64<<10), limit: limit, resumes: true}
}
