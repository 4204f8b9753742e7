//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
)

// stall opens a connection and sends a request, or the start of one. It reads nothing.
func (a toolAPI) stall(request string) (*net.TCPConn, error) {
	at, _ := url.Parse(a.url)
	conn, err := net.Dial("tcp", at.Host)
	if err != nil {
		return nil, err
	}
	_ = conn.(*net.TCPConn).SetReadBuffer(4096)
	_, err = io.WriteString(conn, request)
	return conn.(*net.TCPConn), err
}

// raw returns a request as it is sent. Its connection is not kept for another.
func (a toolAPI) raw(method, route, body string) string {
	at, _ := url.Parse(a.url)
	return fmt.Sprintf("%s %s%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nAccept: text/event-stream\r\n"+
		"Connection: close\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", method, at.EscapedPath(), route, at.Host, a.token, len(body), body)
}

// dropped reports whether the other end has closed its socket, which a client that does
// not read cannot see for itself.
func dropped(conn net.Conn) bool {
	sockets, _ := os.ReadFile("/proc/net/tcp")
	const established = "0100007F:%04X 0100007F:%04X 01 "
	return !strings.Contains(string(sockets), fmt.Sprintf(established, conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port))
}

func TestSoakAClientThatStallsIsDroppedAndHindersNobody(t *testing.T) {
	onlyInASoak(t)
	t.Parallel()
	f := startUnrulyFleet(t, nil)
	at, large := f.servers["rest"], order{"plain", maxReply}.String()
	whole := at.raw("POST", "/api/get_reply", large[:1]+strings.Repeat(" ", maxAPI/2)+large[1:])
	stalled := map[string]net.Conn{}
	stream, err := at.stall(at.raw("GET", "/sse", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	start := make([]byte, 4096)
	n, _ := stream.Read(start)
	_, session, _ := strings.Cut(string(start[:n]), "/sse?")
	if got := at.exchange(t.Context(), "/sse?"+strings.Fields(session)[0], strings.NewReader(toolCall("get_reply", large, ""))); !strings.HasPrefix(got, "202") {
		t.Fatal(got)
	}
	stalled["in a stream"] = stream
	// From here on the server's share runs out, and some are only refused.
	if _, err := io.ReadFull(stream, start); err != nil {
		t.Fatal(err)
	}
	for i := range 8 {
		for name, request := range map[string]string{
			"before its headers": "", "in its headers": whole[:40], "in its body": whole[:len(whole)-1], "in a reply on /api": whole,
			"in a reply on /mcp": at.raw("POST", "/mcp", toolCall("get_reply", large, "")),
		} {
			conn, err := at.stall(request)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close() }()
			stalled[fmt.Sprint(name, " ", i)] = conn
		}
	}

	f.servers["json"].unhindered(t, "", maxReply)
	f.agent(t, "acme/calm")[0].unhindered(t, "rest__", maxReply/4)
	if dropped(stalled["in its body 0"]) {
		t.Error("a client was not given its minute")
	}
	// Those that had to wait for room start their 30 s late.
	for deadline := time.Now().Add(100 * time.Second); len(stalled) > 0; time.Sleep(time.Second) {
		for name, conn := range stalled {
			if dropped(conn) {
				delete(stalled, name)
			} else if time.Now().After(deadline) {
				t.Fatalf("a client that stalled %s is still connected", name)
			}
		}
	}
	at.unhindered(t, "", maxReply)
}

// All of this upstream's replies share a stream, so each is read before its call has room for it.
func TestSoakRepliesOnOneStreamDoNotPileUpBehindStalledClients(t *testing.T) {
	onlyInASoak(t)
	t.Parallel()
	const clients = 40
	u := startUnruly(t)
	at, process := serveGuardfile(t, proxyGuardfile(u.plain.URL+"/sse"), []string{"GOMEMLIMIT=512MiB"})
	at.api(t.Context(), "").works(t)
	var stalled []net.Conn
	for range clients {
		conn, err := at.stall(at.raw("POST", "/api/get_reply", order{"plain", maxReply}.String()))
		if err != nil {
			t.Fatal(err)
		}
		stalled = append(stalled, conn)
	}
	time.Sleep(20 * time.Second) // Time enough to read every reply.
	for _, conn := range stalled {
		_ = conn.Close()
	}
	u.answering(t, 0, 0)
	at.api(t.Context(), "").works(t)
	neverOver(t, process.Pid(), 560)
}

func TestHeadersAreBounded(t *testing.T) {
	t.Parallel()
	at, _ := startUnruly(t).serve(t, "rest", nil)
	for size, want := range map[int]string{60 << 10: "200", 100 << 10: "431"} {
		if got := at.exchange(t.Context(), "/api/get_reply", strings.NewReader(healthy.String()), "Padding", strings.Repeat("x", size)); !strings.HasPrefix(got, want) {
			t.Errorf("%d bytes: got %.200s, want %s", size, got, want)
		}
	}
}
