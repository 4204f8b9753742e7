package acceptance

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

func TestAPinIsSentAndCannotBeSet(t *testing.T) {
	r := serve(t, `pin "get_x" { query "scope" literal "public"; query "user" env "TEST_FEED" from="query:u" }; `+getX, ok)
	t.Setenv("TEST_FEED", "https://feeds.example/?other=1")
	r.fails("get_x", `{}`, 503, `parameter "u"`)
	t.Setenv("TEST_FEED", "https://feeds.example/?u=a%20b")
	r.fails("get_x", `{"scope":"all"}`, 400, "unknown argument")
	r.none()
	r.succeeds("get_x", `{}`)
	equal(t, r.only().line, "GET /v1/x?scope=public&user=a+b")
	lacks(t, r.rpc("tools/list", `{}`).body, `"scope"`)
}

func TestAPinIsHeldToARestrictionOfItsName(t *testing.T) {
	r := serve(t, `pin "get_x" { query "owner" env "TEST_OWNER" }; `+wrap(`restrict owner matches "acme"; can get x { path "/x" }`), ok)
	t.Setenv("TEST_OWNER", "rival")
	lacks(t, r.fails("get_x", `{}`, 403, "outside this server's policy").body, "rival")
	t.Setenv("TEST_OWNER", "acme")
	r.succeeds("get_x", `{}`)
	equal(t, r.only().line, "GET /v1/x?owner=acme")
}

func TestRateLimitIsOneBucketThatOutlivesAReload(t *testing.T) {
	guardfile := `rate-limit "2/24h"; ` + wrap(`can get x { path "/x" }; can get y { path "/y" }`)
	r := serve(t, guardfile, ok)
	r.fails("get_x", `{"bad":1}`, 400, "unknown") // A refused call spends nothing.
	r.succeeds("get_x", `{}`)
	r.succeeds("get_y", `{}`)
	r.load(`instructions { text "Changed." }; ` + guardfile)
	r.fails("get_x", `{}`, 429, "rate limit")
	r.succeeds("mcp_beaver_info", `{}`)
	equal(t, len(r.take()), 2)
}

func TestCallsWaitTheirTurn(t *testing.T) {
	r := serve(t, `rate-limit "1/40ms"; `+getX, ok)
	start := time.Now()
	for range 3 {
		r.succeeds("get_x", `{}`)
	}
	equal(t, time.Since(start) >= 80*time.Millisecond, true)
}

func TestCacheKeys(t *testing.T) {
	r := serve(t, `cache "get_x" ttl="1h"; forward-header "X-User"; `+wrap(`can get x { path "/x"; query "a" "b" }`),
		func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Query().Has("b") && !request.URL.Query().Has("a") {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			answering(`"`+request.Header.Get("X-User")+`"`)(w, request)
		})
	first := r.succeeds("get_x", `{"a":"1","b":"2"}`, "X-User", "ann")
	equal(t, r.succeeds("get_x", `{"b":2,"a":"\u0031"}`, "X-User", "ann").body, first.body)
	r.only()
	equal(t, r.succeeds("get_x", `{"a":"1","b":"2"}`, "X-User", "bo").part("result"), `"bo"`)
	r.succeeds("get_x", `{"a":"2","b":"1"}`, "X-User", "ann")
	equal(t, len(r.take()), 2)
	for range 2 {
		r.fails("get_x", `{"b":"2"}`, 502, "503")
		r.only()
	}
}

func TestACachedAnswerExpires(t *testing.T) {
	r := serve(t, `cache "get_x" ttl="1ns"; `+getX, ok)
	r.succeeds("get_x", `{}`)
	r.succeeds("get_x", `{}`)
	equal(t, len(r.take()), 2)
}

func TestConcurrentMissesMakeOneRequest(t *testing.T) {
	arrived, release := make(chan struct{}, 20), make(chan struct{})
	r := serve(t, `cache "get_x" ttl="1h"; `+getX, func(w http.ResponseWriter, request *http.Request) {
		arrived <- struct{}{}
		<-release
		ok(w, request)
	})
	var calls sync.WaitGroup
	for range cap(arrived) {
		calls.Go(func() { equal(t, r.call("get_x", `{}`).part("result"), `{"ok":true}`) })
	}
	<-arrived
	close(release)
	calls.Wait()
	r.only()
}

func TestForwardHeader(t *testing.T) {
	r := serve(t, `forward-header "x-user" required=#true; forward-header "X-Team"; `+wrap(`header "X-Team" "blue"; can get x { path "/x" }`), ok)
	r.fails("get_x", `{}`, 403, "X-User")
	r.succeeds("get_x", `{}`, "X-User", "ann", "X-Other", "no")
	header := r.only().header
	equal(t, header.Get("X-User")+header.Get("X-Team")+header.Get("X-Other"), "annblue")
	r.rpc("tools/call", `{"name":"get_x"}`, "X-User", "ann", "X-Team", "red")
	equal(t, r.only().header.Get("X-Team"), "red")
}

func TestEmptyAndUndeclaredArguments(t *testing.T) {
	r := serve(t, `reject-empty-argument "create_x" field="message"; ignore-undeclared-arguments "create_x"; `+
		wrap(`can create x { path "/x"; body { map "alert.text" to="message" } }`), ok)
	r.fails("create_x", `{"alert":{"text":" \n"}}`, 400, "must not be empty")
	r.succeeds("create_x", `{"alert":{"text":"hi"},"message":"other","version":4}`)
	equal(t, r.only().body, `{"message":"hi"}`)
}

func TestAWithheldToolSaysWhy(t *testing.T) {
	r := serve(t, `withhold "delete_x" { reason "No undo."; alternative "get_x" }; `+getX, ok)
	const want = `{"error":"verb_withheld","reason":"No undo.","alternative":"get_x"}`
	equal(t, string(r.fails("delete_x", `{"id":1}`, 403, want).StructuredContent), want)
	holds(t, r.rpc("tools/list", `{}`).body, `"title":"Withheld: delete_x","description":"NOT AVAILABLE`,
		`"_meta":{"coilyco.io/withheld":true,"coilyco.io/withheld/alternative":"get_x"}`)
	r.none()
}

func TestCallsQueueForRoomInFlight(t *testing.T) {
	r := serve(t, getX, answering(`"small"`), configured(func(c *dataplane.Config) { c.MaxBytesInFlight = 1 }))
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() { equal(t, r.call("get_x", `{}`).part("result"), `"small"`) })
	}
	calls.Wait()
}
