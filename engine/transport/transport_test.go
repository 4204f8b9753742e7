package transport_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/transport"
)

const fine = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nfine"

// script is a server that writes the next of its replies for each request. A reply
// that ends in "|" is followed by a close, and "stall" by nothing.
type script struct {
	url                   string
	requests, connections atomic.Int32
	acted                 chan struct{}
	client                *transport.Transport
}

func play(t *testing.T, replies ...string) *script {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &script{url: "http://" + listener.Addr().String(), acted: make(chan struct{}, len(replies)), client: transport.New(rest.NewTransport())}
	t.Cleanup(func() {
		_ = listener.Close()
		s.client.CloseIdleConnections()
	})
	serve := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		for in := bufio.NewReader(conn); ; s.acted <- struct{}{} {
			request, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			body, _ := io.ReadAll(request.Body)
			reply, closes := strings.CutSuffix(replies[s.requests.Add(1)-1], "|")
			if reply == "echo" {
				echo := fmt.Sprint(request.Method, request.RequestURI, request.Header, string(body))
				reply = fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(echo), echo)
			}
			if _, _ = io.WriteString(conn, strings.TrimSuffix(reply, "stall")); closes {
				_ = conn.Close()
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.connections.Add(1)
			go serve(conn)
		}
	}()
	return s
}

func fetch(ctx context.Context, via http.RoundTripper, method, url, body string) (string, error) {
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if request.Header = (http.Header{"User-Agent": {"test"}, "X-Two": {"a", "b"}}); body == "" {
		request.Body = nil
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return string(content), err
}

func TestRequestsAreThoseOfNetHTTP(t *testing.T) {
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		for _, body := range []string{"", "é"} {
			s := play(t, "echo", "echo")
			got, err := fetch(t.Context(), s.client, method, s.url+"/a%2Fb?c=d+e", body)
			want, wantErr := fetch(t.Context(), s.client.Transport, method, s.url+"/a%2Fb?c=d+e", body)
			if got != want || err != nil || wantErr != nil {
				t.Errorf("got  %s %v\nwant %s %v", got, err, want, wantErr)
			}
		}
	}
}

// Whatever the first reply does, the next request gets its own answer.
func TestReplies(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, "first")
	_ = packer.Close()
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct {
		reply, want string
		connections int32
	}{
		"sized":         {ok + "Content-Length: 5\r\n\r\nfirst", "first", 1},
		"chunked":       {ok + "Transfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n0\r\n\r\n", "first", 1},
		"empty":         {"HTTP/1.1 204 No Content\r\n\r\n", "", 1},
		"after hints":   {"HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Content-Length: 5\r\n\r\nfirst", "first", 1},
		"packed":        {fmt.Sprintf(ok+"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", packed.Len(), &packed), "first", 1},
		"until close":   {"HTTP/1.0 200 OK\r\n\r\nfirst|", "first", 2},
		"says close":    {ok + "Connection: close\r\nContent-Length: 5\r\n\r\nfirst", "first", 2},
		"just closes":   {ok + "Content-Length: 5\r\n\r\nfirst|", "first", 2},
		"says too much": {ok + "Content-Length: 5\r\n\r\nfirst" + ok + "Content-Length: 5\r\n\r\nstale", "first", 2},
		"breaks off":    {ok + "Content-Length: 9\r\n\r\nfirst|", "error", 2},
		"not HTTP":      {"hello there\r\n", "error", 2},
		"huge headers":  {ok + strings.Repeat("X-Filler: "+strings.Repeat("x", 1000)+"\r\n", 1100) + "\r\n", "error", 2},
	} {
		s := play(t, c.reply, fine)
		got, err := fetch(t.Context(), s.client, "POST", s.url, "x")
		if <-s.acted; err != nil {
			got = "error"
		}
		next, err := fetch(t.Context(), s.client, "POST", s.url, "x")
		if got != c.want || next != "fine" || s.connections.Load() != c.connections {
			t.Errorf("%s: got %q, then %q (%v), on %d connections", name, got, next, err, s.connections.Load())
		}
	}
}

func TestOnlyAReadIsSentAgain(t *testing.T) {
	for method, requests := range map[string]int32{"GET": 3, "POST": 2, "DELETE": 2} {
		s := play(t, fine, "|", fine)
		_, _ = fetch(t.Context(), s.client, method, s.url, "")
		if _, err := fetch(t.Context(), s.client, method, s.url, ""); s.requests.Load() != requests || (err == nil) != (method == "GET") {
			t.Errorf("%s: %d requests, and %v", method, s.requests.Load(), err)
		}
	}
}

func TestCancellation(t *testing.T) {
	for _, reply := range []string{"stall", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"} {
		s := play(t, reply, fine)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-s.acted; cancel() }()
		if _, err := fetch(ctx, s.client, "GET", s.url, ""); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if got, err := fetch(t.Context(), s.client, "GET", s.url, ""); got != "fine" {
			t.Errorf("the next request got %q, %v", got, err)
		}
	}
}

func TestAHeaderCannotEndTheRequest(t *testing.T) {
	s := play(t)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url, nil)
	request.Header["X-Note"] = []string{"a\r\n\r\nGET /other HTTP/1.1"}
	if response, err := s.client.RoundTrip(request); err == nil {
		response.Body.Close()
		t.Error("it was sent")
	}
}

// The server reads nothing, so the request fills the socket's buffers.
func TestCancellationEndsAWriteThatWaits(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		conn, _ := listener.Accept()
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	url := "http://" + listener.Addr().String() + "/?" + strings.Repeat("x", 16<<20)
	if _, err := fetch(ctx, transport.New(rest.NewTransport()), "GET", url, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %.200v", err)
	}
}
