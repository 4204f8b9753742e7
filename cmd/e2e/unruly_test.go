//go:build e2e && linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

// An order tells an unruly upstream how to answer. It is also the tool's arguments.
type order struct {
	How string `json:"how"`
	// Size is that of the whole reply, unpacked. For "late" it is a delay in milliseconds.
	Size int `json:"size"`
}

func (o order) String() string { return fmt.Sprintf(`{"how":%q,"size":%d}`, o.How, o.Size) }

// endMark closes every reply, and so shows that one arrived whole.
const endMark = "the-end"

var (
	healthy = order{"plain", 1000}
	filler  = bytes.Repeat([]byte("x"), 1<<20)
	// Members of a gzip stream follow one another, so this makes a reply of any size for nothing.
	packedFiller = sync.OnceValue(func() []byte { return packed(filler) })
)

func packed(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

// write sends a long string between head and tail. It reports false if the reply is to break off.
func (o order) write(ctx context.Context, w io.Writer, head, tail string) bool {
	send := func(part []byte) bool {
		switch {
		case o.How != "gzip":
		case len(part) == len(filler):
			part = packedFiller()
		default:
			part = packed(part)
		}
		_, err := w.Write(part)
		if flusher, ok := w.(http.Flusher); ok {
			flusher.Flush()
		}
		return err == nil
	}
	pause := func(d time.Duration) bool {
		select {
		case <-time.After(d):
			return true
		case <-ctx.Done():
			return false
		}
	}
	if o.How == "hang" && !pause(time.Hour) || o.How == "late" && !pause(time.Duration(o.Size)*time.Millisecond) {
		return true
	}
	send([]byte(head))
	for o.How == "drip" && pause(20*time.Millisecond) && send(filler[:1]) || o.How == "endless" && send(filler) {
		continue
	}
	if o.How == "reset" || o.How == "short" {
		return o.How == "short"
	}
	for left := o.Size - len(head+endMark+tail); left > 0 && send(filler[:min(left, len(filler))]); {
		left -= len(filler)
	}
	send([]byte(endMark + tail))
	return true
}

func (o order) answer(w http.ResponseWriter, r *http.Request, head, tail string) {
	switch o.How {
	case "plain", "drip", "short":
		w.Header().Set("Content-Length", strconv.Itoa(o.Size))
	case "gzip":
		w.Header().Set("Content-Encoding", "gzip")
	case "long": // What follows the announced length must not pass for the next call's reply.
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			body := head + endMark + tail
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", w.Header().Get("Content-Type"), len(body), body)
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n\"stale\"")
			_ = conn.Close()
			return
		}
	}
	if !o.write(r.Context(), w, head, tail) {
		panic(http.ErrAbortHandler)
	}
}

// unrulyMCP offers get_reply, and the same again as get_brief.
func unrulyMCP(kind mcptest.Kind, answer func(r *mcptest.Request, o order, head, tail string)) *mcptest.Server {
	const tool = `{"name":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"how":{},"size":{},"more":{}}}}`
	return (&mcptest.Server{Kind: kind, Handle: func(r *mcptest.Request) bool {
		var o order
		if r.Method != "tools/call" || json.Unmarshal(r.Params.Arguments, &o) != nil {
			return false
		}
		answer(r, o, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"`, r.ID), `"}]}}`)
		r.Body, r.Params.Arguments, r.HTTP, r.Writer, r.Send = "", nil, nil, nil, nil // The server remembers every request.
		return true
	}}).Offer(fmt.Sprintf(tool, "get_reply"), fmt.Sprintf(tool, "get_brief"))
}

const actUnruly = "act-as-an-unruly-server"

// The test binary is also the command that misbehaves on standard streams.
func init() {
	if len(os.Args) != 2 || os.Args[1] != actUnruly {
		return
	}
	var writing sync.Mutex
	unrulyMCP(mcptest.Legacy, func(_ *mcptest.Request, o order, head, tail string) {
		if o.How == "hang" {
			return
		}
		writing.Lock()
		defer writing.Unlock()
		if !o.write(context.Background(), os.Stdout, head, tail+"\n") {
			os.Exit(1)
		}
	}).ServeLines(os.Stdin, os.Stdout)
	os.Exit(0)
}

// unruly is an upstream that answers as it is told to: REST at /reply, and MCP at /json, /events and /sse.
type unruly struct {
	plain, http2 *httptest.Server
	// trust is the variable that has a process trust http2.
	trust string
	// open counts the calls that are being answered.
	open atomic.Int64
	// overHTTP2 leaves out the calls that came to http2 in HTTP/1.1, as some do once it is busy.
	overHTTP2 atomic.Int64
}

func startUnruly(t *testing.T) *unruly {
	u, routes := new(unruly), http.NewServeMux()
	answer := func(w http.ResponseWriter, r *http.Request, o order, contentType, head, tail string) {
		if r.ProtoMajor == 2 {
			u.overHTTP2.Add(1)
		}
		u.open.Add(1)
		defer u.open.Add(-1)
		w.Header().Set("Content-Type", contentType)
		o.answer(w, r, head, tail)
	}
	routes.HandleFunc("/reply", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		answer(w, r, order{r.FormValue("how"), size}, "application/json", `{"text":"`, `"}`)
	})
	var building sync.Mutex
	routes.HandleFunc("/pdf", servePDF)
	routes.Handle("/json", unrulyMCP(mcptest.ModernJSON, func(r *mcptest.Request, o order, head, tail string) {
		answer(r.Writer, r.HTTP, o, "application/json", head, tail)
	}))
	routes.Handle("/events", unrulyMCP(mcptest.Legacy, func(r *mcptest.Request, o order, head, tail string) {
		answer(r.Writer, r.HTTP, o, "text/event-stream", "data: "+head, tail+"\n\n")
	}))
	routes.Handle("/sse", unrulyMCP(mcptest.SSE, func(r *mcptest.Request, o order, head, tail string) {
		u.open.Add(1)
		defer u.open.Add(-1)
		building.Lock()
		defer building.Unlock()
		var message strings.Builder
		o.write(context.Background(), &message, head, tail)
		r.Send(message.String())
	}))
	u.plain, u.http2 = httptest.NewServer(routes), httptest.NewUnstartedServer(routes)
	u.http2.EnableHTTP2, u.http2.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	u.http2.StartTLS()
	t.Cleanup(func() {
		for _, server := range []*httptest.Server{u.plain, u.http2} {
			server.CloseClientConnections()
			server.Close()
		}
	})
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: u.http2.Certificate().Raw})
	u.trust = "SSL_CERT_FILE=" + writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), string(certificate))
	return u
}

// answering waits until that many calls are being answered.
func (u *unruly) answering(t *testing.T, least, most int64) {
	t.Helper()
	eventually(t, func() error {
		if open := u.open.Load(); open < least || open > most {
			return fmt.Errorf("the upstream is answering %d calls, want %d to %d", open, least, most)
		}
		return nil
	})
}

const (
	briefTimeout = `timeout "get_brief" after="300ms"`
	orderFields  = `query { field "how" type="string"; field "size" type="integer" }`
)

func restGuardfile(url string) string {
	return fmt.Sprintf(`wrap unruly {
		base-url %q; auth none
		can get reply { path "/reply"; %[2]s }
		can get brief { path "/reply"; %[2]s }
		can get paper { path "/pdf"; %[2]s; raw-response }
	}
	extract "get_paper" as="pdf-text"
	%s`, url, orderFields, briefTimeout)
}

func proxyGuardfile(url string) string {
	return fmt.Sprintf("mcp-upstream unruly { url %q; can get_reply; can get_brief }\n%s", url, briefTimeout)
}

// guardfiles has one for each kind of upstream that is reached over HTTP.
func (u *unruly) guardfiles() map[string]string {
	return map[string]string{
		"rest": restGuardfile(u.plain.URL), "rest-h2": restGuardfile(u.http2.URL),
		"json": proxyGuardfile(u.plain.URL + "/json"), "events": proxyGuardfile(u.plain.URL + "/events"),
		"events-h2": proxyGuardfile(u.http2.URL + "/events"),
	}
}
