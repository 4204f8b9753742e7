package rest_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	api      = `base_url{sources{literal:"https://api.test/v1"}} `
	queryKey = `credentials{query:"key" value{sources{literal:"s3cret-key"}}} `
	getThing = `http{method:"GET" path:"/owners/{owner}/things" query{name:"tag" value{argument{keys:"tag"}}}} `
)

// script is an upstream that gives its answers in turn, and then the last again.
type script struct {
	answers  []answer
	requests []*http.Request
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	a := s.answers[min(len(s.requests), len(s.answers)-1)]
	s.requests = append(s.requests, r)
	return &http.Response{StatusCode: a.status, Header: a.header, ContentLength: -1, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

var ok = answer{status: http.StatusOK, body: "{}"}

func redirect(location string) answer {
	return answer{status: http.StatusFound, header: http.Header{"Location": {location}}}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if part == "" && err != nil || part != "" && (err == nil || !strings.Contains(err.Error(), part)) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}

func TestRedirects(t *testing.T) {
	const restricted = `controls{restrictions{argument{keys:"owner"} globs:"acme*"} restrictions{argument{keys:"tag"} globs:"a"}}`
	const excluding = `http{method:"GET" path:"/{owner}" excluded_paths:"/admin"}`
	for _, c := range []struct{ tool, location, refusal string }{
		{getThing, "/v1/elsewhere", ""},
		{getThing, "https://API.test:443/v1/elsewhere", ""},
		{getThing, "https://other.test/v1/x?token=1", "to https://other.test/<redacted>/x, which was not followed: it is on another origin"},
		{getThing, "http://api.test/v1/x", "another origin"},
		{getThing, "/v10/x", "outside the base URL"},
		{getThing, "/v1/%2e%2e/x", "outside the base URL"},
		{excluding, "/v1/admin", "not granted"},
		{`http{method:"POST" path:"/x"}`, "/v1/y", "only GET and HEAD"},
		{getThing + restricted, "/v1/owners/acme-2/things?tag=a", ""},
		{getThing + restricted, "/v1/owners/evil/things?tag=a", "restricted"},
		{getThing + restricted, "/v1/owners/acme/things", "restricted"},
		{getThing + restricted, "/v1/owners/acme/things?tag=a&tag[]=b", "restricted"},
		{getThing + restricted, "/v1/users?tag=a", "restricted"},
	} {
		upstream := &script{answers: []answer{redirect(c.location), ok}}
		_, err := perform(t, operation(t, upstream, api+queryKey, c.tool), newCall(`{"owner":"acme","tag":"a"}`))
		if wantError(t, err, c.refusal); len(upstream.requests) == 2 != (c.refusal == "") {
			t.Errorf("%s: %d requests were sent", c.location, len(upstream.requests))
		}
	}
	loop := &script{answers: []answer{redirect("/v1/again")}}
	_, err := perform(t, operation(t, loop, api, getThing), newCall(`{"owner":"acme"}`))
	if wantError(t, err, "too many redirects"); len(loop.requests) != 6 {
		t.Errorf("%d requests were sent, want the first and five more", len(loop.requests))
	}
}

func TestArgumentsNeverReplaceThePolicysOwnValues(t *testing.T) {
	upstream := &script{answers: []answer{ok}}
	const mine = `value{argument{keys:"v"}}`
	o := operation(t, upstream, api+queryKey+`headers{name:"X-Fixed" value:"f"} headers{name:"Cookie" value:"sid=1"} credentials{header:"X-Key" value{sources{literal:"k"}}}`,
		`http{method:"GET" path:"/x" query{name:"a" `+mine+`} query{name:"key" `+mine+`} query{name:"z" value{constant_json:"[1,2]"} style{layout:LAYOUT_JOINED}}
			headers{name:"x-fixed" `+mine+`} headers{name:"x-key" `+mine+`} cookies{name:"sid" `+mine+`}
			headers{name:"X-Note" value{text{parts{constant_json:'"by "'} parts{argument{keys:"v"}}}}}}`)
	if _, err := perform(t, o, newCall(`{"v":"me"}`)); err != nil {
		t.Fatal(err)
	}
	r := upstream.requests[0]
	got := slices.Concat([]string{r.URL.RawQuery}, r.Header["X-Fixed"], r.Header["X-Key"], r.Header["Cookie"], r.Header["X-Note"])
	if want := []string{"a=me&key=s3cret-key&z=1,2", "f", "k", "sid=1", "by me"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReplies(t *testing.T) {
	get := func(a answer) (string, error) {
		reply, err := perform(t, operation(t, &script{answers: []answer{a}}, api+queryKey, getThing), newCall(`{"owner":"acme"}`))
		switch {
		case err != nil:
			return "", err
		case reply.More && reply.Total != nil && *reply.Total == 41:
			return "more of 41", nil
		}
		return reply.Status + string(reply.Body), nil
	}
	paged := func(link string) answer {
		return answer{http.StatusOK, http.Header{"Link": {link}, "X-Total-Count": {"41"}}, "[]"}
	}
	for want, a := range map[string]answer{
		"204 No Content": {status: http.StatusNoContent},
		"more of 41":     paged(`<a>; rel="prev", <b>; rel="next"`),
		"[]":             paged(`<a?;rel=next,>; rel="last"`),
	} {
		if got, err := get(a); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	_, err := get(answer{status: http.StatusForbidden, body: "s3cret-key is not valid"})
	wantError(t, err, "GET /owners/{owner}/things answered 403 Forbidden: <redacted> is not valid")
	_, err = get(answer{status: http.StatusOK, body: strings.Repeat("x", maxReply+1)})
	wantError(t, err, "over the limit of 1024 bytes")
}

func TestRejectedTokenIsRenewedOnce(t *testing.T) {
	upstream := &script{answers: []answer{{status: http.StatusUnauthorized}}}
	providers := secret.Providers{OAuth: func(_ context.Context, _, rejected string) (string, error) { return rejected + "t", nil }}
	spec := parse(t, api+`credentials{header:"Authorization" value{sources{oauth2:"client"}}}`, new(beaverv1.HttpUpstream))
	o, err := rest.NewOperation(rest.NewUpstream(spec, upstream, providers, "test"),
		parse(t, `http{method:"POST" path:"/x" body{constant_json:"1"}}`, new(beaverv1.Tool)), maxReply)
	if err != nil {
		t.Fatal(err)
	}
	_, err = perform(t, o, newCall(`{}`))
	wantError(t, err, "401")
	var got []string
	for _, r := range upstream.requests {
		body, _ := io.ReadAll(r.Body)
		got = append(got, r.Header.Get("Authorization")+" "+string(body))
	}
	if want := []string{"t 1", "tt 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribe(t *testing.T) {
	const unset = `value{sources{env:"BEAVER_TEST_UNSET"}}`
	const credentials = `credentials{header:"Authorization" prefix:"Bearer " ` + unset + `}` + queryKey
	const tool = `controls{pins{argument:"tenant"}}
		http{method:"PUT" path:"/things/{id}" query{name:"tenant" value{argument{keys:"tenant"}}} body{argument{keys:"text"}} body_format:BODY_FORMAT_TEXT}`
	const rest = "/things/a%2Fb?key=<redacted>&tenant=<redacted>\nAccept: application/json, */*;q=0.5\nAuthorization: Bearer <redacted>\n" +
		"Content-Type: text/plain; charset=utf-8\nUser-Agent: test\n\nhi\uFFFD\n"
	for base, want := range map[string]string{
		api:                            "PUT https://api.test/<redacted>",
		baseURL("http://api.test:81/"): "PUT http://api.test:81",
		`base_url{sources{env:"BEAVER_TEST_UNSET"}}`: "PUT <redacted>",
	} {
		exchange, err := operation(t, nil, base+credentials, tool).Plan(newCall(`{"id":"a/b","text":"hi\u001b","tenant":"pinned"}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := exchange.(interface{ Describe() string }).Describe(); got != want+rest {
			t.Errorf("got\n%s\nwant\n%s", got, want+rest)
		}
	}
}
