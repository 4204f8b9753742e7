package wire

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestADetachedReplySaysWhetherItIsWhole(t *testing.T) {
	hungUp := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Before", "kept")
		d := Detach(w, r)
		go func() {
			body, _ := io.ReadAll(d.Request.Body)
			WriteJSON(d, http.StatusTeapot, body)
			if _ = d.FlushError(); r.URL.Path == "/open" {
				<-d.Request.Context().Done()
				close(hungUp)
			}
			d.Close(r.URL.Path != "/broken")
		}()
	}))
	server.Listener = Listen(server.Config, server.Listener)
	server.Start()
	defer server.Close()

	for line, want := range map[string]string{
		"/ HTTP/1.1": "418 kept {} <nil>", "/ HTTP/1.0": "418 kept {} <nil>", "/broken HTTP/1.1": "418 kept {} unexpected EOF", "/open HTTP/1.1": "",
	} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "POST %s\r\nHost: x\r\nContent-Length: 2\r\n\r\n{}", line)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // Closing the connection ends it.
		if err != nil {
			t.Fatal(err)
		}
		if want != "" {
			body, err := io.ReadAll(response.Body)
			if got := fmt.Sprintln(response.StatusCode, response.Header.Get("X-Before"), string(body), err); got != want+"\n" {
				t.Errorf("%s: got %s", line, got)
			}
		}
		_ = conn.Close()
	}
	<-hungUp
}
