package transport

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"
)

// connection carries one request at a time.
type connection struct {
	host *host
	*socket
	// stream is the socket again, or the TLS over it.
	stream    io.ReadWriter
	in        *bufio.Reader
	out       []byte
	idleSince time.Time

	// allowance is how much more may be read, and heard is set once any of this response has been.
	allowance int64
	heard     bool
}

func newConnection(h *host, socket *socket, stream io.ReadWriter) *connection {
	c := &connection{host: h, socket: socket, stream: stream, allowance: math.MaxInt64}
	c.in = bufio.NewReader(c)
	return c
}

// isQuiet reports whether the server has neither closed the idle connection nor sent anything on it.
func (c *connection) isQuiet() bool {
	_, err := c.in.Peek(1)
	return errors.Is(err, syscall.EAGAIN)
}

var errHeadersTooLarge = errors.New("the response's headers are too large")

func (c *connection) Read(p []byte) (int, error) {
	if c.allowance <= 0 {
		return 0, errHeadersTooLarge
	}
	n, err := c.stream.Read(p)
	c.allowance, c.heard = c.allowance-int64(n), c.heard || n > 0
	return n, err
}

func (c *connection) roundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	c.ctx = ctx
	response, err := c.exchange(request)
	if err != nil {
		c.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	b := &body{Reader: response.Body, ctx: ctx, connection: c, reusable: !response.Close && !request.Close}
	if response.Body == http.NoBody {
		b.finish(true)
		return response, nil
	}
	response.Body = b
	if encoding := response.Header["Content-Encoding"]; len(encoding) == 1 && strings.EqualFold(encoding[0], "gzip") {
		response.Body, response.ContentLength, response.Uncompressed = &gzipBody{body: b}, -1, true
	}
	return response, nil
}

func (c *connection) exchange(request *http.Request) (*http.Response, error) {
	c.allowance, c.heard = c.host.settings.MaxResponseHeaderBytes, false
	if err := c.send(request); err != nil {
		return nil, err
	}
	for {
		response, err := http.ReadResponse(c.in, request)
		if err != nil || response.StatusCode >= http.StatusOK {
			c.allowance = math.MaxInt64
			return response, err
		}
	}
}

// send writes the request in one piece.
func (c *connection) send(request *http.Request) error {
	head := append(append(append(c.out[:0], request.Method...), ' '), request.URL.RequestURI()...)
	head = append(append(head, " HTTP/1.1\r\nHost: "...), request.URL.Host...)
	for name, values := range request.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return errors.New("a header of the request is not valid")
			}
			head = append(append(append(append(head, "\r\n"...), name...), ": "...), value...)
		}
	}
	if request.Header["Range"] == nil && request.Method != http.MethodHead {
		head = append(head, "\r\nAccept-Encoding: gzip"...)
	}
	if request.Body != nil || request.Method != http.MethodGet && request.Method != http.MethodHead && request.Method != http.MethodDelete {
		head = strconv.AppendInt(append(head, "\r\nContent-Length: "...), request.ContentLength, 10)
	}
	head = append(head, "\r\n\r\n"...)
	c.out = head
	if request.Body != nil {
		defer request.Body.Close()
		start := len(c.out)
		c.out = append(c.out, make([]byte, request.ContentLength)...)
		if _, err := io.ReadFull(request.Body, c.out[start:]); err != nil {
			return err
		}
	}
	// Under load, yielding gathers the calls' writes into runs, so that the receiver is
	// woken once for many. Yielding again gives the answer time to be there at the first read.
	runtime.Gosched()
	if err := c.ctx.Err(); err != nil {
		return err
	}
	_, err := c.stream.Write(c.out)
	runtime.Gosched()
	return err
}
