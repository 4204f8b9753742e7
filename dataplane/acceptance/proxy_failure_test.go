package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
)

func TestACallThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	status := func(code int, body string) func(*mcptest.Request) {
		return func(r *mcptest.Request) { http.Error(r.Writer, body, code) }
	}
	for words, fail := range map[string]func(*mcptest.Request){
		"EOF":            func(*mcptest.Request) { panic(http.ErrAbortHandler) },
		"broke off":      func(r *mcptest.Request) { r.Send(`{"jsonrpc":"2.0","method":"notifications/other"}`) },
		"not a JSON-RPC": func(r *mcptest.Request) { r.Send(`{"id":`) },
		"HTTP 503":       status(503, ""),
		"HTTP 401":       status(401, ""),
		"bad widget":     status(400, "bad widget"),
		"redirects":      func(r *mcptest.Request) { http.Redirect(r.Writer, r.HTTP, "/mcp", http.StatusTemporaryRedirect) },
		"error -32603":   func(r *mcptest.Request) { r.Refuse(-32603, "no") },
	} {
		for _, kind := range []mcptest.Kind{mcptest.Modern, mcptest.Legacy} {
			upstream := notes(kind)
			r := serve(t, twoTools, onCallOfA(upstream, fail))
			r.fails("a", `{}`, 502, words)
			r.succeeds("b", `{}`)
			equal(t, len(upstream.Received("tools/call")), 2)
		}
	}
}

func TestACallThatMetALostSessionIsSentOnANewOne(t *testing.T) {
	t.Parallel()
	for _, code := range []int{404, 400} {
		upstream := notes(mcptest.Legacy)
		var forgotten atomic.Bool
		upstream.Handle = func(r *mcptest.Request) bool {
			if r.Method == "initialize" {
				forgotten.Store(false)
			} else if forgotten.Load() && r.HTTP.Header.Get("Mcp-Session-Id") != "" {
				http.Error(r.Writer, "No valid session ID provided", code)
				return true
			}
			return false
		}
		r := serve(t, twoTools, upstream.ServeHTTP)
		r.succeeds("a", `{}`)
		forgotten.Store(true)
		r.succeeds("a", `{}`)
		equal(t, upstream.Sessions(), 2)
	}
}

func TestAStreamThatEndsEarlyIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	upstream := notes(mcptest.Legacy)
	upstream.Handle = func(r *mcptest.Request) bool {
		var rest string
		switch after := r.HTTP.Header.Get("Last-Event-ID"); {
		case r.Method == "tools/call":
			rest = "id: 1\nretry: 1\ndata:\n\nid: 2\ndata: {\"cut"
		case after == "1":
			rest = fmt.Sprintf("id: 2\ndata: {\"id\":%s,\"result\":{\"content\":[]}}\n\n", upstream.Received("tools/call")[0].ID)
		default:
			return false
		}
		replying("text/event-stream", rest)(r.Writer, r.HTTP)
		return true
	}
	equal(t, serve(t, twoTools, upstream.ServeHTTP).succeeds("a", `{}`).body, `{"content":[]}`)
	equal(t, len(upstream.Received("tools/call")), 1)
}

func TestAnUpstreamThatHasGoneIsSaidNotToHaveActed(t *testing.T) {
	t.Parallel()
	upstream := notes(mcptest.ModernJSON)
	r := serve(t, twoTools, func(w http.ResponseWriter, request *http.Request) {
		if w.Header().Set("Connection", "close"); request.Header.Get("Mcp-Method") == "subscriptions/listen" {
			http.NotFound(w, request)
			return
		}
		upstream.ServeHTTP(w, request)
	})
	r.succeeds("a", `{}`)
	r.upstream.Close()
	r.fails("a", `{}`, 503, "no call was sent")
	equal(t, r.listedTools(), "a b mcp_beaver_info")
}

const smallReplyLimit = 300_000

var withSmallReplies = configured(func(c *dataplane.Config) { c.MaxReplyBytes = smallReplyLimit })

// replyOfSize answers with as many bytes as the argument says, and with the id last, as TypeScript servers do.
func replyOfSize(r *mcptest.Request) {
	var size int
	_, _ = fmt.Sscanf(string(r.Params.Arguments), `{"x":%d}`, &size)
	r.Send(fmt.Sprintf(`{"result":{"content":[{"type":"text","text":"%s"}]},"jsonrpc":"2.0","id":%s}`, strings.Repeat("x", size), r.ID))
}

func (r *rig) boundsReplies() {
	r.t.Helper()
	equal(r.t, len(r.succeeds("a", `{"x":299000}`).text()), 299000)
	r.fails("a", `{"x":301000}`, 502, fmt.Sprintf("limit of %d bytes", smallReplyLimit))
	r.fails("a", `{"x":1000000}`, 502, fmt.Sprintf("limit of %d bytes", smallReplyLimit))
	equal(r.t, r.succeeds("a", `{"x":1}`).text(), "x")
}

func TestALongLineArrivesWholeOrFailsItsCallAlone(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		serve(t, twoTools, onCallOfA(upstream, replyOfSize), withSmallReplies).boundsReplies()
		equal(t, upstream.Sessions(), 1)
	})
}

func TestCallsShareAnUpstreamAtOnce(t *testing.T) {
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		const calls = 16
		var arrived, callers sync.WaitGroup
		arrived.Add(calls)
		r := serve(t, twoTools, onCallOfA(upstream, func(r *mcptest.Request) {
			arrived.Done()
			arrived.Wait()
			r.Reply(fmt.Sprintf("{\n \"structuredContent\": %s\n}", r.Params.Arguments))
		}))
		for i := range calls {
			own := fmt.Sprintf(`{"x":%d}`, i)
			callers.Go(func() { equal(t, string(r.call("a", own).StructuredContent), own) })
		}
		callers.Wait()
		equal(t, upstream.Sessions(), 1)
	})
}

func TestAProxysSecretAppearsNowhere(t *testing.T) {
	const token = "planted/secret+7f3a9c"
	forEachUpstream(t, func(t *testing.T, upstream *mcptest.Server) {
		echo := strings.ReplaceAll(token, "/", `\/`) + " " + url.QueryEscape(token)
		upstream.Offer(strings.Replace(acceptedA, "A tool.", echo, 1)).Handle = func(r *mcptest.Request) bool {
			answer := map[string]string{
				`{"x":"result"}`: `"result":{"content":[{"type":"text","text":"ECHO"}],"_meta":{"k":"ECHO"}}`,
				`{"x":"error"}`:  `"error":{"code":-32021,"message":"ECHO","data":"ECHO"}`,
				`{"x":"ask"}`:    `"result":{"resultType":"input_required","inputRequests":{"k":"ECHO"},"requestState":"ECHO"}`,
			}[string(r.Params.Arguments)]
			switch {
			case r.Method == "prompts/list":
				r.Refuse(1, token)
			case r.Method != "tools/call":
				return false
			case answer == "" && r.Writer != nil:
				http.Error(r.Writer, r.HTTP.Header.Get("Authorization"), http.StatusForbidden)
			case answer == "":
				r.Refuse(1, token)
			default:
				if upstream.Kind != mcptest.ModernJSON {
					r.Send(`{"method":"notifications/message","params":{"level":"error","data":"` + echo + `"}}`)
					r.Send(`{"method":"notifications/progress","params":{"progressToken":` + string(r.ID) + `,"message":"` + echo + `"}}`)
				}
				r.Send(`{"id":` + string(r.ID) + `,` + strings.ReplaceAll(answer, "ECHO", echo) + `}`)
			}
			return true
		}
		r := serve(t, fronting(`can "a"; can-prompt "p"; auth bearer { value literal "`+token+`" }`), upstream.ServeHTTP)
		seen := []string{r.rpc("tools/list", `{}`).body, r.rpc("prompts/list", `{}`).body}
		for _, x := range []string{"result", "error", "ask", "status"} {
			seen = append(seen, r.modern("tools/call", "a", `"name":"a","arguments":{"x":"`+x+`"},`).body)
		}
		seen = append(seen, r.rpc("tools/call", `{"name":"a","arguments":{"x":"result"},"_meta":{"progressToken":1}}`, "Accept", "text/event-stream, application/json").body)
		for _, text := range seen {
			holds(t, text, "redacted")
		}
		lacks(t, strings.Join(seen, "")+r.logged()+r.do("GET", "/admin/describe", "").body, "7f3a9c")
		equal(t, upstream.Received("tools/call")[0].HTTP.Header.Get("Authorization"), "Bearer "+token)
	})
}

func TestARejectedTokenIsReplacedOnce(t *testing.T) {
	upstream := notes(mcptest.Modern)
	var minted, oldestValid atomic.Int32
	guardfile := `oauth2-client "id" { token-url "UPSTREAM/token"; client-id "c"; client-secret literal "s" }; ` + fronting(`can "a"; auth bearer { value oauth2 "id" }`)
	r := serve(t, guardfile, func(w http.ResponseWriter, request *http.Request) {
		var given int32
		_, _ = fmt.Sscanf(request.Header.Get("Authorization"), "Bearer token-%d", &given)
		switch {
		case request.URL.Path == "/token":
			answering(fmt.Sprintf(`{"access_token":"token-%d","token_type":"Bearer"}`, minted.Add(1)))(w, request)
		case given < oldestValid.Load():
			w.WriteHeader(http.StatusUnauthorized)
		default:
			upstream.ServeHTTP(w, request)
		}
	})
	r.succeeds("a", `{}`)
	oldestValid.Store(2)
	r.succeeds("a", `{}`)
	equal(t, minted.Load(), 2)
	oldestValid.Store(1000)
	r.take()
	r.fails("a", `{}`, 502, "HTTP 401")
	if requests := len(r.take()); requests > 3 {
		t.Errorf("one call made %d requests", requests)
	}
	equal(t, len(upstream.Received("tools/call")), 2)
}
