//go:build e2e && linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A door is one way to call a tool. It sends exactly the arguments that it is given,
// and returns the HTTP status, if there is one, and the answer.
type door func(tool, arguments string) string

func (d door) gives(t *testing.T, tool string, arguments any, want string) {
	t.Helper()
	got := d(tool, fmt.Sprint(arguments))
	if want == endMark && strings.Contains(got, "This result was cut") { // It was read whole, and an agent is shown its start.
		return
	}
	if !strings.Contains(got, want) || want == endMark && strings.Contains(got, `"isError":true`) {
		t.Errorf("%s %.100s: got %.400s\nwant %s", tool, arguments, got, want)
	}
}

func (d door) works(t *testing.T) {
	t.Helper()
	d.gives(t, "get_reply", healthy, endMark)
}

func toolCall(tool, arguments, meta string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + meta + `}}`
}

// send leaves the time limit to ctx. headers are names and values in turn.
func (a toolAPI) send(ctx context.Context, method, route string, body io.Reader, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url+route, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return bearer(a.token).RoundTrip(request)
}

func (a toolAPI) exchange(ctx context.Context, route string, body io.Reader, headers ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	response, err := a.send(ctx, http.MethodPost, route, body, headers...)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var answer strings.Builder
	fmt.Fprintf(&answer, "%d (Retry-After: %s) ", response.StatusCode, response.Header.Get("Retry-After"))
	_, _ = io.Copy(&answer, response.Body)
	return answer.String()
}

// api calls the tools whose names start with prefix.
func (a toolAPI) api(ctx context.Context, prefix string) door {
	return func(tool, arguments string) string {
		return a.exchange(ctx, "/api/"+prefix+tool, strings.NewReader(arguments))
	}
}

func (a toolAPI) doors(ctx context.Context, t *testing.T, prefix string) map[string]door {
	const meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	return map[string]door{
		"api": a.api(ctx, prefix),
		"legacy, in chunks": func(tool, arguments string) string {
			return a.exchange(ctx, "/mcp", io.MultiReader(strings.NewReader(toolCall(prefix+tool, arguments, ""))))
		},
		"modern": func(tool, arguments string) string {
			return a.exchange(ctx, "/mcp", strings.NewReader(toolCall(prefix+tool, arguments, meta)),
				"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", prefix+tool)
		},
		"sse": a.sse(ctx, t, prefix),
	}
}

func (a toolAPI) sse(ctx context.Context, t *testing.T, prefix string) door {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	t.Cleanup(cancel)
	stream, err := a.send(ctx, http.MethodGet, "/sse", nil) //nolint:bodyclose // It ends with ctx.
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stream.Body)
	next := func() string {
		for {
			line, err := lines.ReadString('\n')
			if err != nil || strings.HasPrefix(line, "data: ") && !strings.Contains(line, `"method":"notifications/`) {
				return strings.TrimSpace(line)
			}
		}
	}
	_, session, _ := strings.Cut(next(), "?")
	return func(tool, arguments string) string {
		if answer := a.exchange(ctx, "/sse?"+session, strings.NewReader(toolCall(prefix+tool, arguments, ""))); !strings.HasPrefix(answer, "202") {
			return answer
		}
		return next()
	}
}

// stdioDoor serves a manifest for the upstream on standard streams.
func (u *unruly) stdioDoor(t *testing.T, flags ...string) (_ door, pid int) {
	manifest := writeFile(t, filepath.Join(t.TempDir(), "vurb.yaml"), fmt.Sprintf(`
version: "1.0"
server: {name: unruly}
connections: {api: {type: rest, base_url: %q}}
tools:
  - name: get_reply
    description: Misbehaves
    parameters: {how: {type: string}, size: {type: number}, more: {type: array, required: false}}
    execute: {connection: api, method: GET, path: /reply, query: {how: "{{how}}", size: "{{size}}"}}`, u.plain.URL))
	cmd := component.Beaver.Command(t.Context(), append([]string{"yaml", "dev", manifest}, flags...)...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewReader(out)
	return func(tool, arguments string) string {
		fmt.Fprintln(in, toolCall(tool, arguments, ""))
		line, _ := lines.ReadString('\n')
		return line
	}, cmd.Process.Pid
}
