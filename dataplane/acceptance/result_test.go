package acceptance

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

var getX = wrap(`can get x { path "/x" }`)

func TestResultsComeWithCoverageFirst(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"page":{"loans":[7,9],"next":null}}`,
			`{"coverage":{"truncated":false,"bytes":36,"over_budget":false,"items":{"page.loans":2}},"result":{"page":{"loans":[7,9],"next":null}}}`},
		{"application/json", `[{"z":9007199254740993,"a":[1.0e3]}]`,
			`{"coverage":{"truncated":false,"bytes":36,"over_budget":false,"items":{"result":1}},"result":[{"z":9007199254740993,"a":[1.0e3]}]}`},
		{"application/json", "\uFEFF{\r\n  \"a\": \"<é>\\n\"\r\n}\n",
			`{"coverage":{"truncated":false,"bytes":25,"over_budget":false},"result":{"a":"<é>\n"}}`},
		{"application/json", `{"a":{"b":{"c":{"d":{"e":{"f":[]}}}}}}`,
			`{"coverage":{"truncated":false,"bytes":38,"over_budget":false,"items":{"a.b.c.d.e.f":0}},"result":{"a":{"b":{"c":{"d":{"e":{"f":[]}}}}}}}`},
		{"application/json", ``, `{"coverage":{"truncated":false,"bytes":8,"over_budget":false},"result":"200 OK"}`},
		{"application/json", `{"cut":`, `{"coverage":{"truncated":false,"bytes":7,"over_budget":false},"result":"{\"cut\":"}`},
		{"application/json", `1},"x":{`, `{"coverage":{"truncated":false,"bytes":8,"over_budget":false},"result":"1},\"x\":{"}`},
		{"application/json", "{\"a\":\"\xff\"}", `{"coverage":{"truncated":false,"bytes":9,"over_budget":false,"invalid_utf8_replaced":true},"result":{"a":"` + "\uFFFD" + `"}}`},
		{"text/plain; charset=iso-8859-1", "caf\xe9", `{"coverage":{"truncated":false,"bytes":4,"over_budget":false},"result":"café"}`},
		{"text/html", "<p>done</p>", `{"coverage":{"truncated":false,"bytes":11,"over_budget":false},"result":"<p>done</p>"}`},
	} {
		o := serve(t, getX, replying(c.contentType, c.body)).succeeds("get_x", `{}`)
		equal(t, o.text(), c.want)
		equal(t, string(o.StructuredContent), c.want)
		equal(t, utf8.ValidString(o.body), true)
	}
}

func TestNoContentIsASuccess(t *testing.T) {
	r := serve(t, getX, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	equal(t, r.succeeds("get_x", `{}`).part("result"), `"204 No Content"`)
}

func TestRawResponseIsText(t *testing.T) {
	r := serve(t, wrap(`can get x { path "/x"; raw-response }`), answering(`{"a":1}`))
	equal(t, r.succeeds("get_x", `{}`).part("result"), `"{\"a\":1}"`)
}

func TestBinaryRepliesKeepTheirBytes(t *testing.T) {
	const body = "\x89PNG\r\n\x00\xff"
	encoded := base64.StdEncoding.EncodeToString([]byte(body))
	image := serve(t, getX, replying("image/png", body)).succeeds("get_x", `{}`).Content[1]
	equal(t, image.Type+" "+image.MimeType+" "+image.Data, "image image/png "+encoded)
	for _, mediaType := range []string{"application/pdf", "application/zip"} {
		blob := serve(t, getX, replying(mediaType, body)).succeeds("get_x", `{}`).Content[1].Resource
		equal(t, blob.MimeType+" "+blob.Blob, mediaType+" "+encoded)
	}
}

func TestCoverageTellsOfMore(t *testing.T) {
	r := serve(t, getX, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</x?page=1>; rel="prev", </x?page=3>; rel="next"`)
		w.Header().Set("X-Total-Count", "120")
		_, _ = io.WriteString(w, `["`+strings.Repeat("x", 8192)+`"]`)
	})
	equal(t, r.succeeds("get_x", `{}`).part("coverage"), `{"truncated":false,"bytes":8196,"over_budget":true,"items":{"result":1},"more":true,"total":120}`)
}

func TestCoverageNamesTheLongestOfManyArrays(t *testing.T) {
	var members []string
	for i := range 300 {
		members = append(members, fmt.Sprintf(`"k%d":[%s0]`, i, strings.Repeat("0,", i)))
	}
	coverage := serve(t, getX, answering("{"+strings.Join(members, ",")+"}")).succeeds("get_x", `{}`).part("coverage")
	holds(t, coverage, `"items":{"k299":300,"k298":299,`, `"k236":237}`)
	equal(t, strings.Count(coverage, `"k`), 64)
}

func TestAnUpstreamErrorIsExplained(t *testing.T) {
	r := serve(t, wrap(`can get x { path "/x/{id}"; query "q" }`), func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such thing "+strings.Repeat("z", 1<<20), http.StatusNotFound)
	})
	o := r.fails("get_x", `{"id":"7","q":"private"}`, 502, "GET /x/{id} answered 404 Not Found: no such thing")
	equal(t, len(o.text()) < 2200, true)
	lacks(t, o.body+r.logged(), "private")
	holds(t, r.logged(), `"level":"WARN"`, `"tool":"get_x","outcome":"tool_error","duration_ms":`)
}

func TestRedirects(t *testing.T) {
	elsewhere := serve(t, getX, ok)
	r := serve(t, wrap(`
		restrict owner matches "acme*"
		can get x { path "/x"; query "to" }
		can create x { path "/x"; query "to" }
		can get repo { path "/repos/{owner}"; query "to" }`),
		func(w http.ResponseWriter, request *http.Request) {
			switch to := request.URL.Query().Get("to"); to {
			case "":
				ok(w, request)
			case "loop":
				http.Redirect(w, request, request.RequestURI, http.StatusFound)
			default:
				w.Header().Set("Location", to)
				w.WriteHeader(http.StatusTemporaryRedirect)
			}
		})
	r.succeeds("get_x", `{"to":"/v1/y"}`)
	r.succeeds("get_repo", `{"owner":"acme","to":"/v1/repos/acme-new"}`)
	equal(t, len(r.take()), 4)
	for _, c := range []struct{ tool, arguments, words string }{
		{"get_x", `{"to":"` + elsewhere.upstream.URL + `/v1/x"}`, "another origin"},
		{"get_x", `{"to":"/v1admin"}`, "outside the base URL"},
		{"get_x", `{"to":"/v1/%2e%2e/admin"}`, "outside the base URL"},
		{"create_x", `{"to":"/v1/y"}`, "only GET and HEAD"},
		{"get_repo", `{"owner":"acme","to":"/v1/repos/evil"}`, "restricted"},
		{"get_repo", `{"owner":"acme","to":"/v1/users/acme"}`, "restricted"},
	} {
		r.fails(c.tool, c.arguments, 502, c.words)
		r.only()
	}
	elsewhere.none()
	r.fails("get_x", `{"to":"loop"}`, 502, "too many redirects")
	equal(t, len(r.take()), 6)
}

func TestAReplyIsBoundedAfterDecompression(t *testing.T) {
	r := serve(t, wrap(`can get x { path "/{size}" }`), func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer func() { _ = packed.Close() }()
		_, err := io.WriteString(packed, strings.Repeat("x", 10_000))
		for err == nil && request.URL.Path == "/v1/endless" {
			_, err = packed.Write(make([]byte, 1<<16))
		}
	}, configured(func(c *dataplane.Config) { c.MaxReplyBytes = 10_000 }))
	r.fails("get_x", `{"size":"endless"}`, 502, "over the limit of 10000 bytes")
	holds(t, r.succeeds("get_x", `{"size":"exact"}`).part("coverage"), `"bytes":10000`)
}

func TestASlowCallIsCancelledUpstream(t *testing.T) {
	cancelled := make(chan struct{})
	r := serve(t, getX, func(_ http.ResponseWriter, request *http.Request) {
		<-request.Context().Done()
		close(cancelled)
	}, configured(func(c *dataplane.Config) { c.CallTimeout = 300 * time.Millisecond }))
	r.fails("get_x", `{}`, 504, "time limit")
	if len(r.take()) > 0 {
		<-cancelled
	}
}
