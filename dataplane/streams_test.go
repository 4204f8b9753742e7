package dataplane

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

func TestAStreamEndsSoonAfterItsTokenExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Worker
		expires := time.Now().Add(time.Hour)
		w.state.Store(&State{
			Servers: map[string]*Server{"": {}},
			Callers: map[token.Hash]Caller{token.HashOf("secret"): {Servers: []string{""}, Expires: expires}},
		})
		request := httptest.NewRequest(http.MethodGet, "/sse", nil)
		request.Header.Set("Authorization", "Bearer secret")
		request, done := w.whileAdmitted(request, location{atRoot: true})
		<-request.Context().Done()
		if late := time.Since(expires); late < 0 || late > 16*time.Second {
			t.Errorf("it ended %v after", late)
		}
		done()
		time.Sleep(swapCheck) // The watcher ends with the last stream, or the bubble would not.
	})
}
