package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// files are a config directory's, by name.
type files map[string]string

func (r *rig) configure(directory files) {
	r.t.Helper()
	sources := &beaverv1.Sources{Entry: &beaverv1.File{Name: "config.yaml", Content: []byte(directory["config.yaml"])}}
	for _, name := range slices.Sorted(maps.Keys(directory)) {
		sources.Attachments = append(sources.Attachments, &beaverv1.File{Name: name, Content: []byte(directory[name])})
	}
	if _, err := r.admin.PushGateway(r.t.Context(), &beaverv1.PushGatewayRequest{Sources: sources}); err != nil {
		r.t.Fatal(err)
	}
}

func agentFile(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\n" }

const (
	readTool  = `{"name":"read","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
	writeTool = `{"name":"write","inputSchema":{"type":"object"}}`
)

// mcpServer offers `read` and `write`.
type mcpServer struct {
	*mcptest.Server
	url string
}

func (r *rig) mcpServer(handle func(*mcptest.Request) bool) mcpServer {
	server := (&mcptest.Server{Kind: mcptest.Modern, Handle: handle}).Offer(readTool, writeTool)
	listening := httptest.NewServer(server)
	r.t.Cleanup(func() {
		_ = listening.Config.Close()
		listening.Close()
	})
	return mcpServer{server, listening.URL + "/mcp"}
}

func (s mcpServer) calls() int { return len(s.Received("tools/call")) }

// impatient has held calls answered at once.
func impatient(c *fleet.Config) { c.Worker.ApprovalWait = -1 }

// actor is a client that acts as an agent, on one worker.
type actor struct{ id, token, worker string }

func (r *rig) actor(w worker, id string) actor {
	return actor{id, r.token("agent:" + id).GetSecret(), w.url}
}

func (a actor) on(w worker) actor { return actor{a.id, a.token, w.url} }

func (a actor) endpoint() string { return a.worker + "/agents/" + url.PathEscape(a.id) }

func (a actor) rpc(method, params string) string {
	return send("POST", a.endpoint()+"/mcp", a.token, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)).body
}

func (a actor) call(tool, arguments string) string {
	return a.rpc("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// tools returns their names, sorted, with spaces between.
func (a actor) tools() string {
	var answer struct {
		Result struct{ Tools []struct{ Name string } }
	}
	if body := a.rpc("tools/list", "{}"); json.Unmarshal([]byte(body), &answer) != nil || answer.Result.Tools == nil {
		panic(body)
	}
	var names []string
	for _, tool := range answer.Result.Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// api calls the control plane over HTTP, with a token or else the admin's.
func (r *rig) api(token, method, path, body string) reply {
	if token == "" {
		token = strings.TrimSpace(string(must(os.ReadFile(filepath.Join(r.config.Dir, "admin.token")))))
	}
	got := send(method, "http://"+r.httpAddr+"/v1"+path, token, body)
	if compact := new(bytes.Buffer); json.Compact(compact, []byte(got.body)) == nil {
		got.body = compact.String()
	}
	return got
}

func serversOf(owner string) string { return "/owners/" + url.PathEscape(owner) + "/servers" }

func (r *rig) addServer(owner, name, address, auth string) reply {
	return r.api("", "POST", serversOf(owner), fmt.Sprintf(`{"name":%q,"url":%q,"auth":%s}`, name, address, auth))
}

func (r *rig) heldCalls() []*beaverv1.HeldCall {
	return must(r.admin.ListInterrupts(r.t.Context(), nil)).GetInterrupts()
}

// held waits for there to be exactly one held call.
func (r *rig) held() (call *beaverv1.HeldCall) {
	r.t.Helper()
	r.eventually("one call is held", func() bool {
		all := r.heldCalls()
		if len(all) == 1 {
			call = all[0]
		}
		return call != nil
	})
	return call
}

func (r *rig) approve(call *beaverv1.HeldCall, note string) {
	must(r.admin.ApproveInterrupt(r.t.Context(), &beaverv1.ApproveInterruptRequest{Agent: call.GetAgent().GetId(), Id: call.GetInterrupt().GetId(), Note: note}))
}

func (r *rig) deny(call *beaverv1.HeldCall, reason string) {
	must(r.admin.DenyInterrupt(r.t.Context(), &beaverv1.DenyInterruptRequest{Agent: call.GetAgent().GetId(), Id: call.GetInterrupt().GetId(), Reason: reason}))
}

func (r *rig) agent(id string) *beaverv1.GetAgentResponse {
	return must(r.admin.GetAgent(r.t.Context(), &beaverv1.GetAgentRequest{Agent: id}))
}

func ran(t *testing.T, answer string) {
	t.Helper()
	if !strings.Contains(answer, `"structuredContent"`) || strings.Contains(answer, `"isError"`) {
		t.Errorf("the call did not run: %s", answer)
	}
}

func lacks(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is in: %v", part, text)
		}
	}
}
