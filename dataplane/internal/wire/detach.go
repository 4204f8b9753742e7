package wire

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"
)

// Detached is a request whose connection has been taken from net/http, which would hold
// 20 KB of buffers and stack for as long as a stream stays open. It is the request's
// ResponseWriter, and closes the connection after the one reply.
type Detached struct {
	// Request ends when the client hangs up.
	Request *http.Request

	conn net.Conn
	// header is nil once it has been written.
	header http.Header
	// out is nil unless something is waiting to be flushed.
	out *bufio.Writer
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

// Detach returns nil if the request must be answered in the usual way. Otherwise the
// handler should return, and leave the reply to a goroutine that ends by calling Close.
func Detach(w http.ResponseWriter, r *http.Request) *Detached {
	if r.Context().Value(connKey{}) == nil || r.ContentLength < 0 || r.ContentLength > trustedLength {
		return nil
	}
	body := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		panic(http.ErrAbortHandler) // The client has gone, or stalled.
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil
	}
	ctx, hungUp := context.WithCancel(context.WithoutCancel(r.Context()))
	go func() {
		defer hungUp()
		// It has nothing more to say, so one that goes on talking has hung up too.
		_, _ = io.ReadFull(conn, make([]byte, 64))
	}()
	return &Detached{Request: r.WithContext(ctx), conn: conn, header: w.Header()}
}

// Header implements http.ResponseWriter.
func (d *Detached) Header() http.Header {
	if d.header == nil {
		return http.Header{}
	}
	return d.header
}

// WriteHeader implements http.ResponseWriter.
func (d *Detached) WriteHeader(status int) {
	if d.out == nil {
		d.out = writers.Get().(*bufio.Writer)
		d.out.Reset(d.conn)
	}
	if d.header == nil {
		return
	}
	d.header.Del("Content-Length")
	d.header.Set("Connection", "close")
	d.header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	if d.chunked() {
		d.header.Set("Transfer-Encoding", "chunked")
	}
	fmt.Fprintf(d.out, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = d.header.Write(d.out) // The next write or flush reports it.
	_, _ = d.out.WriteString("\r\n")
	d.header = nil
}

func (d *Detached) chunked() bool { return d.Request.ProtoAtLeast(1, 1) }

func (d *Detached) Write(part []byte) (int, error) {
	if d.WriteHeader(http.StatusOK); d.chunked() {
		return httputil.NewChunkedWriter(d.out).Write(part)
	}
	return d.out.Write(part)
}

// FlushError is for http.ResponseController.
func (d *Detached) FlushError() error {
	d.WriteHeader(http.StatusOK)
	err := d.out.Flush()
	d.out.Reset(nil)
	writers.Put(d.out)
	if d.out = nil; err != nil {
		_ = d.conn.Close() // Part of the reply is lost, so nothing may follow it.
	}
	return err
}

// SetWriteDeadline is for http.ResponseController.
func (d *Detached) SetWriteDeadline(t time.Time) error { return d.conn.SetWriteDeadline(t) }

// Close ends the reply. One that is not whole is left without its end, so that the client can tell.
func (d *Detached) Close(whole bool) {
	if whole {
		LimitWriting(d)
		if d.WriteHeader(http.StatusOK); d.chunked() {
			_, _ = d.out.WriteString("0\r\n\r\n")
		}
		_ = d.FlushError() // A client that has gone cannot be told.
	}
	_ = d.conn.Close()
}
