package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

// planted starts every secret below, and no encoder changes it.
const planted = "PLANTED"

// echoes are the ways in which an upstream can hand a request back.
var echoes = map[string]func(w http.ResponseWriter, dump string){
	"json": func(w http.ResponseWriter, dump string) {
		_ = json.NewEncoder(w).Encode(map[string][]string{dump: {dump}})
	},
	"text":    func(w http.ResponseWriter, dump string) { fmt.Fprint(w, dump) },
	"html":    func(w http.ResponseWriter, dump string) { fmt.Fprint(w, "<p>"+html.EscapeString(dump)) },
	"escaped": func(w http.ResponseWriter, dump string) { fmt.Fprint(w, url.QueryEscape(dump)) },
	"feed": func(w http.ResponseWriter, dump string) {
		fmt.Fprint(w, "<feed><title>"+html.EscapeString(dump)+"</title></feed>")
	},
	"binary": func(w http.ResponseWriter, dump string) { fmt.Fprint(w, "\x00\xff"+dump) },
	"error":  func(w http.ResponseWriter, dump string) { http.Error(w, dump, http.StatusBadRequest) },
	"denied": func(w http.ResponseWriter, dump string) { http.Error(w, dump, http.StatusUnauthorized) },
	"cut": func(w http.ResponseWriter, dump string) {
		http.Error(w, strings.Repeat("x", 2030)+dump, http.StatusBadRequest)
	},
	"redirect": func(w http.ResponseWriter, dump string) {
		w.Header().Set("Location", "/elsewhere/"+url.PathEscape(dump)+"?"+url.QueryEscape(dump))
		w.WriteHeader(http.StatusFound)
	},
	"type": func(w http.ResponseWriter, dump string) {
		w.Header().Set("Content-Type", "image/"+strings.Fields(dump)[0])
		fmt.Fprint(w, "x")
	},
	"large": func(w http.ResponseWriter, dump string) {
		w.Header().Set("Content-Type", dump)
		fmt.Fprint(w, strings.Repeat(dump, 2000))
	},
	"garbage": func(w http.ResponseWriter, dump string) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(connection, dump+"\r\n\r\n")
		_ = connection.Close()
	},
}

func TestAPlantedSecretAppearsNowhere(t *testing.T) {
	const tail = `s3cr3t+/="<&é`
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte(planted+"file"+tail+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEST_KEY", planted+"env"+tail)
	t.Setenv("TEST_PIN", "https://feeds.example/?k="+planted+"pin")
	t.Setenv("TEST_CLIENT", planted+"client")
	upstream := func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/token" {
			answering(`{"access_token":"`+planted+`minted","token_type":"bearer"}`)(w, request)
			return
		}
		query := request.URL.Query()
		echoes[query.Get("echo")](w, strings.Join([]string{query.Get("pinned"), query.Get("key"), request.Header.Get("X-Key"), request.RequestURI}, " "))
	}
	for _, source := range []string{`env "TEST_KEY"`, `file #"` + file + `"#`, `literal #"` + planted + tail + `"#`, `oauth2 "client"`} {
		for _, auth := range []string{`header-token { header "X-Key"; value %s }`, `query-param { param "key" { value %s } }`} {
			guardfile := `oauth2-client "client" { token-url "UPSTREAM/token"; client-id "id"; client-secret env "TEST_CLIENT" }
				cache "get_kept" ttl="1h"; limit "get_kept" max-bytes=12; extract "get_feed" as="feed-entries"
				wrap t { base-url { value env "TEST_BASE" }; auth ` + fmt.Sprintf(auth, source)
			tools := map[string]string{"plain": "", "kept": "", "feed": "raw-response", "checked": `fail-when "abs(@)"`}
			pins := ""
			for tool, rule := range tools {
				guardfile += fmt.Sprintf("\ncan get %s { path \"/x\"; query \"echo\"; %s }", tool, rule)
				pins += fmt.Sprintf("\npin get_%s { query pinned env TEST_PIN from=\"query:k\" }", tool)
			}
			r := serve(t, guardfile+"}"+pins, upstream, configured(func(c *dataplane.Config) { c.MaxReplyBytes = 1 << 14 }))
			t.Setenv("TEST_BASE", r.upstream.URL+"/hook/"+planted+"basepath")
			for tool := range tools {
				for echo := range echoes {
					o := r.call("get_"+tool, `{"echo":"`+echo+`"}`)
					holds(t, fmt.Sprint(r.take()), planted+"pin", planted+"basepath")
					shown := o.body
					for _, content := range o.Content {
						blob, _ := base64.StdEncoding.DecodeString(content.Resource.Blob + content.Data)
						shown += string(blob)
					}
					if strings.Contains(strings.ToUpper(shown), planted) {
						t.Errorf("%s, %s, %s: %.600s", source, tool, echo, shown)
					}
				}
			}
			r.upstream.Close()
			lacks(t, r.fails("get_plain", `{"echo":"text"}`, 502, "failed").body+r.logged()+r.rpc("tools/list", `{}`).body+r.do("GET", "/admin/describe", ``).body, planted)
		}
	}
}

func TestAnIssuerThatEchoesTheClientSecret(t *testing.T) {
	r := serve(t, `oauth2-client "c" { token-url "UPSTREAM/token"; client-id "id"; client-secret literal "`+planted+`"; auth-style post }
		wrap t { base-url "UPSTREAM"; auth bearer { value oauth2 "c" }; can get x { path "/x" } }`,
		func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"not %s"}`, request.FormValue("client_secret"))
		})
	lacks(t, r.fails("get_x", `{}`, 503, "invalid_client").body+r.logged(), planted)
}
