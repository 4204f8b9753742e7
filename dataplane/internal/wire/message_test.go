package wire

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// The sizes lie around the edges of net/http's buffers, and of ours.
func TestAMessageArrivesWholeWithoutWaitingForTheNext(t *testing.T) {
	text := bytes.Repeat([]byte("0123456789"), 60_000)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		if r.URL.Path == "/reply" {
			Reply(w, r, http.StatusOK, Encoded(text[:size]))
			return
		}
		if r.URL.Path == "/detached" {
			detached := Detach(w, r)
			defer detached.Close(true)
			w, r = detached, detached.Request
		}
		stream := NewStream(w, r)
		_, _ = stream.Event("e", Encoded(text[:size])), stream.Event("e", Encoded(text[:size]))
		<-r.Context().Done()
	}))
	server.Listener = Listen(server.Config, server.Listener)
	server.Start()
	defer server.Close()

	for _, edge := range []int{200, 2 << 10, 4 << 10, 8 << 10, 96 << 10, rawjson.SpillRoom, 500_000} {
		for size := edge - 200; size < edge+40; size += 19 {
			event := "event: e\ndata: " + string(text[:size]) + "\n\n"
			for path, want := range map[string]string{"/reply": string(text[:size]), "/stream": event + event, "/detached": event + event} {
				response, err := server.Client().Get(server.URL + path + "?" + strconv.Itoa(size))
				if err != nil {
					t.Fatal(err)
				}
				limit := int64(len(want))
				if path == "/reply" {
					limit++
				}
				got, err := io.ReadAll(io.LimitReader(response.Body, limit))
				if response.Body.Close(); err != nil || string(got) != want {
					t.Fatalf("%s of %d bytes: got %d, and %v", path, size, len(got), err)
				}
			}
		}
	}
}
