package acceptance

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// browser keeps cookies, and the CSRF value of the last page that had one.
type browser struct {
	http.Client
	root, csrf string
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func (r *rig) browser(token string) *browser {
	b := &browser{Client: http.Client{Jar: must(cookiejar.New(nil))}, root: "http://" + r.httpAddr + "/console/"}
	b.post("sign-in", url.Values{"token": {token}})
	return b
}

func (b *browser) do(request *http.Request) reply {
	response, err := b.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	page := string(must(io.ReadAll(response.Body)))
	if field := csrfField.FindStringSubmatch(page); field != nil {
		b.csrf = field[1]
	}
	return reply{response.StatusCode, response.Header, page}
}

func (b *browser) get(path string) reply {
	return b.do(must(http.NewRequest(http.MethodGet, b.root+path, nil)))
}

func (b *browser) post(path string, form url.Values, headers ...string) reply {
	request := must(http.NewRequest(http.MethodPost, b.root+path, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return b.do(request)
}

func (r *rig) tokenIn(file string) string {
	return string(must(os.ReadFile(filepath.Join(r.config.Dir, file))))
}

var adminPages = []string{"servers/shop", "servers/shop/revisions/1", "workers", "audit"}

func TestTheConsoleShowsOnlyWhatATokenMay(t *testing.T) {
	r := newRig(t)
	r.push(grants("/x"), named("shop"))
	for _, token := range []string{"", "wrong", r.tokenIn(datadir.WorkerToken), r.token("server:shop").GetSecret()} {
		for b, i := r.browser(token), 0; i < len(adminPages); i++ {
			holds(t, b.get(adminPages[i]).body, "<h1>Sign in</h1>")
		}
	}

	second := r.token("user:admin")
	admin, user := r.browser(second.GetSecret()), r.browser(r.token("user:default/@ann").GetSecret())
	holds(t, user.get("").body, "<h1>Approvals</h1>")
	for _, path := range adminPages {
		equal(t, user.get(path).status, http.StatusForbidden)
		page := admin.get(path)
		equal(t, page.status, http.StatusOK)
		holds(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		equal(t, strings.Contains(page.body, second.GetSecret()), false)
	}
	equal(t, user.post("servers/shop/revisions/1", url.Values{"csrf": {user.csrf}, "from": {"1"}}).status, http.StatusForbidden)

	must(r.admin.RevokeToken(t.Context(), &beaverv1.RevokeTokenRequest{Id: second.GetId()}))
	holds(t, admin.get("workers").body, "<h1>Sign in</h1>")
	holds(t, user.post("sign-out", url.Values{"csrf": {user.csrf}}).body, "<h1>Sign in</h1>")
	holds(t, user.get("approvals").body, "<h1>Sign in</h1>")
}

func TestTheConsoleRollsBackOnlyOnItsOwnForm(t *testing.T) {
	r := newRig(t)
	r.push(grants("/<script>one"), named("shop"))
	r.push(grants("/two"), named("shop"))
	const path = "servers/shop/revisions/1"
	b := r.browser(r.tokenIn(datadir.AdminToken))
	page := b.get(path).body
	holds(t, page, `<span class="tag widens">`, "/&lt;script&gt;one", "Roll back to revision 1")
	equal(t, strings.Contains(page, "<script>"), false)

	form := url.Values{"csrf": {b.csrf}, "from": {"2"}}
	equal(t, b.post(path, url.Values{"from": {"2"}}).status, http.StatusForbidden)
	equal(t, b.post(path, form, "Sec-Fetch-Site", "same-site").status, http.StatusForbidden)
	equal(t, b.post(path, form, "Origin", "https://other.example").status, http.StatusForbidden)
	holds(t, b.post(path, form).body, "Revision 3 is a copy of revision 1.")
	equal(t, b.post(path, form).status, http.StatusConflict)
	equal(t, len(must(r.admin.ListRevisions(t.Context(), &beaverv1.ListRevisionsRequest{Name: "shop"})).GetRevisions()), 3)
}

func TestTheConsoleChartsCallsAndEndsARollout(t *testing.T) {
	r := newRig(t)
	r.push(grants("/x"), named("shop"), public)
	w := r.worker("one")
	r.worker("two")
	for _, arguments := range []string{`{}`, `{}`, `{"unknown":1}`} {
		send(http.MethodPost, w.url+"/servers/shop/api/get_x", "", arguments)
	}
	b := r.browser(r.tokenIn(datadir.AdminToken))
	r.eventually("the calls are charted", func() bool { return strings.Contains(b.get("").body, "Calls<strong>3</strong>") })
	holds(t, b.get("servers/shop").body, "Errors and refusals<strong>1</strong>")
	holds(t, b.get("audit?kind=call").body, "bad arguments")

	r.push(grants("/y"), named("shop"), public, func(request *beaverv1.PushRequest) { request.CanaryPercent = 50 })
	holds(t, b.get("workers").body, "<th>one", "50%")
	holds(t, b.get("servers/shop").body, "Canary on 50%")
	holds(t, b.post("servers/shop/rollout/promote", url.Values{"csrf": {b.csrf}}).body, "now the current revision")
}
