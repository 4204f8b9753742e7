package relay_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane/relay"
)

func sharedKey() []byte { return []byte("a key that both workers have") }

// forward sends a request to one worker, for another whose address answers as told.
func forward(t *testing.T, answer func(holder *relay.Relay, w http.ResponseWriter, r *http.Request)) *http.Response {
	t.Helper()
	back := httptest.NewUnstartedServer(nil)
	holder, other := relay.New(back.Listener.Addr().String(), sharedKey), relay.New("", sharedKey)
	back.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(holder, w, r) })
	back.Start()
	t.Cleanup(back.Close)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { other.Forward(w, r, nil, holder.NewID()) }))
	t.Cleanup(front.Close)
	response, err := http.Post(front.URL, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestAStreamArrivesAsItIsWrittenAndABreakShows(t *testing.T) {
	read := make(chan struct{})
	response := forward(t, func(holder *relay.Relay, w http.ResponseWriter, r *http.Request) {
		holder.Receive(w, r, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "data: progress\n")
			_ = http.NewResponseController(w).Flush()
			<-read
			panic(http.ErrAbortHandler)
		}))
	})
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	first, _ := stream.ReadString('\n')
	close(read)
	if _, err := io.ReadAll(stream); err == nil || first != "data: progress\n" || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Errorf("got %q, then %v, with %v", first, err, response.Header)
	}
}

func TestAnotherProcessAtTheAddressCannotAnswer(t *testing.T) {
	response := forward(t, func(_ *relay.Relay, w http.ResponseWriter, r *http.Request) {
		w.Header()["Beaver-Relay"] = r.Header["Beaver-Relay"]
		_, _ = io.WriteString(w, `{"result":{}}`)
	})
	if response.Body.Close(); response.StatusCode != http.StatusNotFound {
		t.Errorf("got %s", response.Status)
	}
}
