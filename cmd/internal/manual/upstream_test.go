package manual

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// startUpstream stands in for every host. It is also the session's proxy,
// so that nothing else is reached by mistake.
func startUpstream(t *testing.T) string {
	reading := strings.Replace(mcptest.Tool("find_note", "text", "notebook"), "{", `{"annotations":{"readOnlyHint":true},`, 1)
	notes := (&mcptest.Server{Kind: mcptest.ModernJSON}).Offer(reading, mcptest.Tool("add_note", "text", "notebook"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect || r.URL.IsAbs():
			t.Errorf("the page tried to reach %s; write its URL with https://", r.Host)
			w.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/mcp"):
			notes.ServeHTTP(w, r)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"number":7,"title":"A leak","state":"open"}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
