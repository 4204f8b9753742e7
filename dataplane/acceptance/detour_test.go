package acceptance

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
)

func TestARedirectCannotLeadToAnotherToolsGuardedRoute(t *testing.T) {
	r := serve(t, `confirm "get_export"; redact "get_user" { path "pin" }; `+wrap(`
		can get me { path "/me"; query "to" }
		can get user { path "/users/{id}"; query "to" }
		can get export { path "/export" }
		never get key { op method="GET" path="/keys/{name}" }`), func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, "/v1"+to, http.StatusFound)
			return
		}
		answering(`{"pin":1234}`)(w, r)
	})
	for _, to := range []string{"/users/7", "/export/", "/Keys/a"} {
		holds(t, r.call("get_me", `{"to":"`+to+`"}`).body, "was not granted")
	}
	r.succeeds("get_me", `{"to":"/profile"}`)
	holds(t, r.succeeds("get_user", `{"id":"old","to":"/users/7/"}`).part("result"), "REDACTED")
}

func TestAPartOfACredentialIsMaskedToo(t *testing.T) {
	const part = "0123456789abcdef"
	basic := func(pair string) string { return base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range [][3]string{
		{"Authorization", "", "Bearer " + part},
		{"Authorization", "", "SSWS " + part},
		{"Authorization", "Basic ", basic("ann@example.com:" + part)},
		{"Authorization", "", "Basic " + basic(part+":X")},
		{"Cookie", "", "theme=midnight; sid=" + part},
	} {
		auth := fmt.Sprintf("auth header-token { header %q; value literal %q", c[0], c[2])
		if c[1] != "" {
			auth += fmt.Sprintf("; prefix %q", c[1])
		}
		r := serve(t, `wrap t { base-url "UPSTREAM"; `+auth+` }; can get x { path "/x" } }`, answering(`["`+part+`","ann@example.com","midnight"]`))
		holds(t, r.succeeds("get_x", `{}`).part("result"), `["<redacted>","ann@example.com","midnight"]`)
	}
}
