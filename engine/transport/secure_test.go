package transport_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/transport"
)

// secureServer answers with the protocol of the request, unless the handler has answered.
func secureServer(t *testing.T, handled func(http.ResponseWriter, *http.Request) bool) (*httptest.Server, *transport.Transport) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handled == nil || !handled(w, r) {
			fmt.Fprint(w, r.Proto)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}, DynamicRecordSizingDisabled: true}
	server.StartTLS()
	general := rest.NewTransport()
	general.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	client := transport.New(general)
	t.Cleanup(server.Close)
	t.Cleanup(client.CloseIdleConnections)
	return server, client
}

// goDirect keeps the host busy until it has a direct connection, and returns how many requests that took.
func goDirect(t *testing.T, client *transport.Transport, url string) (requests int) {
	for ; requests < 100_000; requests++ {
		if got, err := fetch(t.Context(), client, "GET", url, ""); err != nil {
			t.Fatal(err)
		} else if got == "HTTP/1.1" {
			return requests
		}
	}
	t.Fatal("every request went through HTTP/2")
	return 0
}

func TestOnlyReadsFromABusySecureHostGoDirect(t *testing.T) {
	server, client := secureServer(t, nil)
	if requests := goDirect(t, client, server.URL); requests < 32 {
		t.Errorf("it had one after %d requests", requests)
	}
	if got, err := fetch(t.Context(), client, "POST", server.URL, "x"); got != "HTTP/2.0" {
		t.Errorf("a write got %q, %v", got, err)
	}
}

func TestAHostThatNeedsHTTP2AlwaysGetsIt(t *testing.T) {
	var refusals atomic.Int32
	server, client := secureServer(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.ProtoMajor == 1 {
			refusals.Add(1)
			w.WriteHeader(http.StatusHTTPVersionNotSupported)
		}
		return r.ProtoMajor == 1
	})
	for afterRefusal := 0; afterRefusal < 100; afterRefusal += int(refusals.Load()) {
		if got, err := fetch(t.Context(), client, "GET", server.URL, ""); got != "HTTP/2.0" || refusals.Load() > 1 {
			t.Fatalf("got %q, %v, after %d refusals", got, err, refusals.Load())
		}
	}
}

func TestAnUntrustedHostIsNeverSentARequest(t *testing.T) {
	server, trusting := secureServer(t, func(http.ResponseWriter, *http.Request) bool { t.Error("it was"); return false })
	for url, client := range map[string]*transport.Transport{
		server.URL: transport.New(rest.NewTransport()), strings.Replace(server.URL, "127.0.0.1", "localhost", 1): trusting,
	} {
		for range 80 {
			if _, err := fetch(t.Context(), client, "GET", url, ""); err == nil {
				t.Fatalf("%s was trusted", url)
			}
		}
	}
}

// TLS holds the surplus where a look at the socket would not find it.
func TestSurplusInATLSRecordIsNotTheNextAnswer(t *testing.T) {
	server, client := secureServer(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/surplus" {
			return false
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: 4055\r\n\r\n%s%s", strings.Repeat("x", 4055), fine)
		return true
	})
	goDirect(t, client, server.URL)
	if got, err := fetch(t.Context(), client, "GET", server.URL+"/surplus", ""); len(got) != 4055 {
		t.Fatal(len(got), err)
	}
	if got, err := fetch(t.Context(), client, "GET", server.URL, ""); !strings.HasPrefix(got, "HTTP/") {
		t.Errorf("got %q, %v", got, err)
	}
}
