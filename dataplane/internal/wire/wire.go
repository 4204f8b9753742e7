// Package wire reads and writes the HTTP bodies of every route.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// writeTimeout is how long a client may take over one reply or event. One that
// stalls would otherwise hold the reply's memory for ever.
const writeTimeout = 30 * time.Second

// trustedLength is how much memory a Content-Length can claim before the bytes arrive.
const trustedLength = 64 << 10

// bufferedReply is about the most that net/http holds back until a handler returns.
const bufferedReply = 4 << 10

var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
	noSniff  = []string{"nosniff"}
)

// Problem is a request that cannot be read.
type Problem struct {
	Status  int
	Message string
}

// ReadJSON returns the body of a request that says it is JSON. The caller releases it.
func ReadJSON(w http.ResponseWriter, r *http.Request, limit int64) (*buffer.Buffer, *Problem) {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		return nil, &Problem{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
	}
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	body := buffer.Get(int(min(r.ContentLength, trustedLength)) + bytes.MinRead)
	limited, read := http.MaxBytesReader(w, r.Body, limit), bytes.NewBuffer(body.Bytes)
	if r.ContentLength > trustedLength {
		if _, err := io.CopyN(read, limited, trustedLength); err == nil { // Otherwise the next read fails too.
			start := body
			body = buffer.Get(int(r.ContentLength) + bytes.MinRead)
			read = bytes.NewBuffer(append(body.Bytes, read.Bytes()...))
			start.Release()
		}
	}
	_, err := read.ReadFrom(limited)
	if body.Bytes = read.Bytes(); err == nil {
		return body, nil
	}
	body.Release()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge(limit)
	}
	return nil, &Problem{http.StatusBadRequest, "the request body broke off"}
}

func tooLarge(limit int64) *Problem {
	return &Problem{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request body is over the limit of %d bytes", limit)}
}

// Trim removes what an editor or a shell puts around a JSON value.
func Trim(body []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n")
}

// WriteJSON sends a whole reply.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	KeepPrivate(w)
	writeWhole(w, status, len(body), func() { _, _ = w.Write(body) }) // A client that has gone cannot be told.
}

func writeWhole(w http.ResponseWriter, status, size int, writeBody func()) {
	w.Header()["Content-Length"] = []string{strconv.Itoa(size)}
	StartJSON(w, status)
	LimitWriting(w)
	if writeBody(); size <= bufferedReply {
		// It goes out as the handler returns. Under load, yielding first gathers those
		// writes into runs, which cost much less than each between other work.
		runtime.Gosched()
	}
}

// KeepPrivate tells caches and browsers not to keep a reply, or guess at its type.
func KeepPrivate(w http.ResponseWriter) {
	header := w.Header()
	header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
}

// StartJSON sends the headers of a reply that Continue goes on with.
func StartJSON(w http.ResponseWriter, status int) {
	header := w.Header()
	header["Content-Type"] = jsonType
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
}

// LimitWriting gives the client writeTimeout from now to take what is written.
func LimitWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // Not every writer has deadlines.
}

// WriteError sends {"error": message}.
func WriteError(w http.ResponseWriter, status int, message string) {
	WriteJSON(w, status, append(rawjson.AppendString([]byte(`{"error":`), message), '}'))
}

// AllowMethod reports whether the request has one of the methods, and answers it if not.
func AllowMethod(w http.ResponseWriter, r *http.Request, methods ...string) bool {
	if slices.Contains(methods, r.Method) {
		return true
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	WriteError(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(methods, " or "))
	return false
}
