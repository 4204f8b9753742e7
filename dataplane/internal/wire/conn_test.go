package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"
)

const moment = 20 * time.Millisecond

func connected(t *testing.T) (server, client net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	client, dialErr := net.Dial("tcp", listener.Addr().String())
	server, err = Listen(new(http.Server), listener).Accept()
	if err := errors.Join(dialErr, err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Close(), client.Close() })
	return server, client
}

// A read of one byte takes a way of its own, and must come to the same.
func TestTheLatestReadDeadlineIsTheOneThatHolds(t *testing.T) {
	for _, size := range []int{1, 2} {
		for name, c := range map[string]struct {
			first, second time.Duration
			arrives       bool
		}{
			"put off":         {10 * moment, time.Hour, true},
			"lifted":          {10 * moment, 0, true},
			"brought forward": {time.Hour, moment, false},
			"set in the past": {0, -time.Hour, false},
			"put off briefly": {moment, 3 * moment, false},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				server, client := connected(t)
				set := func(from time.Duration) {
					if _ = server.SetReadDeadline(time.Time{}); from != 0 {
						_ = server.SetReadDeadline(time.Now().Add(from))
					}
				}
				set(c.first)
				_, _ = client.Write([]byte("ab"))
				_, _ = io.ReadFull(server, make([]byte, 2)) // The socket now has the first.
				if c.arrives {
					set(c.second)
					time.AfterFunc(c.first+moment, func() { _, _ = client.Write([]byte("ab")) })
				} else {
					time.AfterFunc(moment/2, func() { set(c.second) })
				}
				if n, err := server.Read(make([]byte, size)); c.arrives != (n > 0) || !c.arrives && !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Errorf("a read of %d got %d, and %v", size, n, err)
				}
			})
		}
	}
}

func TestAWriteGoesOnPastADeadlineThatWasMoved(t *testing.T) {
	server, client := connected(t)
	text := bytes.Repeat([]byte("0123456789a"), 1<<20)
	_ = server.SetWriteDeadline(time.Now().Add(moment))
	_, _ = server.Write(nil)
	_ = server.SetWriteDeadline(time.Now().Add(time.Hour))
	got := make(chan []byte)
	time.AfterFunc(3*moment, func() {
		all, _ := io.ReadAll(io.LimitReader(client, int64(len(text))))
		got <- all
	})
	if n, err := server.Write(text); n != len(text) || err != nil || !bytes.Equal(<-got, text) {
		t.Fatalf("wrote %d of %d: %v", n, len(text), err)
	}
	_ = server.SetWriteDeadline(time.Now().Add(moment))
	if _, err := server.Write(bytes.Repeat(text, 5)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("with nobody reading: %v", err)
	}
}
