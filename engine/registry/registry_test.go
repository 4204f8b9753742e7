package registry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/guardfile"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func start(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func clientOf(t *testing.T, url string) *Client {
	client, err := NewClient(Options{URL: url, AllowPrivate: true})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAStrangersTextStaysTextInAGuardfile(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"\"", `"""`, "#", `\`, "\n", "\r", "\u2028", "\u0085", "\ufeff", "\x00", "}", "{", "/*", "//", ";", " ", "can evil", "true", "é", "*", "mcp_beaver_info", strings.Repeat("é", 199),
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "text"), "")
		s := Server{Name: "n" + text, URL: "https://notes.invalid/mcp", Description: text, Tools: []Tool{{Name: text}, {Name: "plain"}}}
		file, policy, err := s.guardfile(All, access{})
		if err != nil {
			t.Fatalf("%v in\n%s", err, file)
		}
		var got []string
		for _, tool := range policy.GetTools() {
			if tool.GetMcp() != nil && tool.GetName() != "plain" {
				got = append(got, tool.GetName())
			}
		}
		want := slices.DeleteFunc([]string{text}, func(name string) bool { return !guardfile.CanProxy(name) })
		if said := policy.GetInstructions(); !slices.Equal(got, want) || len(said) > maxInstructions || !strings.HasPrefix(OneLine(text), said) {
			t.Fatalf("it allows %q and says %q:\n%s", got, said, file)
		}
	})
}

func TestAStrangersTextStaysTextInADirectory(t *testing.T) {
	const markup = `"><script>alert(1)</script>`
	sweep := &Sweep{Scope: All, Servers: []Server{{Name: markup, URL: markup, State: markup}}}
	names := []string{"a/b", "a__b", "A/B", "../../up", `..\up`, "/", markup, strings.Repeat("x", 300), strings.Repeat("x", 301)}
	for _, name := range names {
		sweep.Servers = append(sweep.Servers, Server{
			Name: name, URL: "https://notes.invalid/" + markup, Description: markup, Published: markup, Repository: "javascript:alert(1)",
			State: stateOK, Tools: []Tool{{Name: markup}},
		})
	}
	d, err := NewDirectory(sweep)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := d.Write(folder); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(filepath.Join(folder, "guardfiles"))
	distinct := map[string]bool{}
	for _, file := range files {
		distinct[strings.ToLower(file.Name())] = true
	}
	if len(distinct) != len(names) || !distinct["a__b.mcp.kdl"] || !distinct["..__..__up.mcp.kdl"] {
		t.Errorf("%d servers got the files %v", len(names), distinct)
	}
	for _, name := range []string{"index.html", "guardfiles.html"} {
		content, _ := os.ReadFile(filepath.Join(folder, name))
		if page := string(content); strings.Contains(page, "<script") || strings.Contains(page, "javascript:") || !strings.Contains(page, "&lt;script") {
			t.Errorf("%s is\n%s", name, page)
		}
	}
}

func TestUpdateKeepsEveryOtherByte(t *testing.T) {
	upstream := (&mcptest.Server{Kind: mcptest.Modern}).Offer(mcptest.Tool("a"), mcptest.Tool("b"), mcptest.Tool("c"))
	url := start(t, upstream.ServeHTTP)
	pulled, err := clientOf(t, url).Pull(t.Context(), "x", All, compile.Upstream{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	// The text of a pulled file has each tool's hashes, in order.
	quoted := strings.Split(string(pulled.Text[strings.Index(string(pulled.Text), `can "a"`):]), `"`)
	a, b := quoted[3:6], quoted[9:12]

	for name, end := range map[string]string{"Unix": "\n", "Windows": "\r\n"} {
		file := func(one, two string) string {
			return strings.ReplaceAll("\ufeff// Größe\nmcp-upstream \"x\" {\n\turl \""+url+"\"\n\t/- can \"c\"\n\tcan \"a\""+one+" /* é */; can \\\n \"b\" "+two+"\n}\nconfirm \"a\"", "\n", end)
		}
		update, err := clientOf(t, url).Update(t.Context(), "x.mcp.kdl", []byte(file("", `parts="x"   sha256="`+strings.Repeat("0", 64)+`"`)))
		if err != nil {
			t.Fatal(err)
		}
		if want := file(fmt.Sprintf(" sha256=%q parts=%q", a[0], a[2]), fmt.Sprintf("parts=%q   sha256=%q", b[2], b[0])); string(update.Text) != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, update.Text, want)
		}
	}
	if calls := upstream.Received("tools/call"); len(calls) > 0 {
		t.Error("a tool was called")
	}
}

func TestASweepRecordsHowEachServerFared(t *testing.T) {
	late := &mcptest.Server{Kind: mcptest.Legacy}
	late.Handle = func(r *mcptest.Request) bool {
		if r.Method == "tools/list" {
			late.Offer(mcptest.Tool("a"))
		}
		return false
	}
	rude := &mcptest.Server{Kind: mcptest.Legacy, Handle: func(r *mcptest.Request) bool {
		r.Refuse(1, "go\taway\n"+strings.Repeat("é", 100))
		return true
	}}
	silent := start(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	for _, c := range []struct {
		url, state string
		tools      int
		timeout    time.Duration
	}{
		{start(t, late.ServeHTTP), "ok", 1, time.Minute},
		{start(t, rude.ServeHTTP), "go away " + strings.Repeat("é", 52), 0, time.Minute},
		{start(t, http.NotFound), "HTTP 404", 0, time.Minute},
		{"file:///x", "URL: it is not an absolute http or https URL", 0, time.Minute},
		{silent, "timeout", 0, 50 * time.Millisecond},
	} {
		sweep, err := clientOf(t, silent).Sweep(t.Context(), []Server{{Name: "x", URL: c.url}}, SweepOptions{Concurrency: 1, Timeout: c.timeout, Done: func(*Server) {}})
		if got := sweep.Servers[0]; err != nil || got.State != c.state || len(got.Tools) != c.tools {
			t.Errorf("got %+v and %v, want %q", got, err, c.state)
		}
	}
}

func TestARegistryIsHeldToItsLimits(t *testing.T) {
	var requests atomic.Int32
	endless := start(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"metadata":{"nextCursor":"%d"}}`, requests.Add(1))
	})
	if _, cut, err := clientOf(t, endless).List(t.Context(), 0); err != nil || !cut || requests.Load() != maxPages {
		t.Errorf("read %d pages, with %v", requests.Load(), err)
	}
	for want, handler := range map[string]http.HandlerFunc{
		"another origin": http.RedirectHandler(endless, http.StatusFound).ServeHTTP,
		"over the limit": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxBodyBytes+1)) },
		"cannot be read": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
	} {
		if _, _, err := clientOf(t, start(t, handler)).List(t.Context(), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
