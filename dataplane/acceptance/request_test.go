package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

const requestGrants = `
can get note { path "/notes/{name}/text" }
can get file { path "/files/{path...}" }
can get page { path "/pages/{id}.json/" }
can search note {
	path "/search?kind=a%20b&in={scope}"
	query "text" upstream="q"
	query {
		field "limit" type="integer" minimum=1 maximum=50
		field "ratio" type="number"
		field "open" type="boolean"
		field "state" type="string" { enum "open" "closed" }
		array "tag" max-items=2
		array "id" items="integer" encode="brackets"
		field "before" type="string"
		field "after" type="string"
		mutually-exclusive "before" "after"
	}
}
can list note { path "/notes"; query { field "per" type="integer" default=20 } }
can create note {
	path "/notes"
	body {
		field "title" type="string"
		field "ref" type="integer"
		array "labels"
		object "extra" raw=true
		object "place" { field "city" type="string" required=true }
		object "scores" keyed=#true { entry type="integer" maximum=9 }
		object "steps" keyed=#true { entry { variant on="kind" { case "wait" { field "seconds" type="integer" required=#true }; case "say" { field "text" type="string" } } } }
	}
}
can edit note { path "/notes"; body "title"; set state="done" notify=#false gone=#null; set { tags "a" "b"; opts { depth 2 }; state "later" } }
can create alert { path "/alerts"; body { map "event.note.text" to="message"; map "event.level" to="level" type="integer" }; set via="beaver" }
can search graph {
	method "POST"; path "/graphql"
	graphql {
		document "query Find($text: String!, $first: Int = 5, $ids: [ID!], $order: Order) { find(text: $text) { ...F } } fragment F on Note { id }"
		variable "first" maximum=10
		variable "order" type="string"
	}
}
can delete note { path "/notes/{name}" }
can rename note { method "put"; path "" }
`

func TestWhatIsSent(t *testing.T) {
	r := serve(t, wrap(requestGrants), ok)
	for _, c := range []struct{ tool, arguments, line, body string }{
		{"get_note", `{"name":"a/b"}`, "GET /v1/notes/a%2Fb/text", ""},
		{"get_note", `{"name":"1?sudo=root#"}`, "GET /v1/notes/1%3Fsudo%3Droot%23/text", ""},
		{"get_note", `{"name":"50% Go_(game)+é"}`, "GET /v1/notes/50%25%20Go_%28game%29+%C3%A9/text", ""},
		{"get_note", `{"name":9007199254740993}`, "GET /v1/notes/9007199254740993/text", ""},
		{"get_note", `{"name":31000000}`, "GET /v1/notes/31000000/text", ""},
		{"get_note", `{"name":"007"}`, "GET /v1/notes/007/text", ""},
		{"get_file", `{"path":"a b/c?.txt"}`, "GET /v1/files/a%20b/c%3F.txt", ""},
		{"get_page", `{"id":true}`, "GET /v1/pages/true.json/", ""},
		{"search_note", `{"scope":"x&y=z","text":"a b"}`, "GET /v1/search?in=x%26y%3Dz&kind=a+b&q=a+b", ""},
		{"search_note", `{"scope":"s","limit":"5","open":"true","ratio":0.10,"state":null}`, "GET /v1/search?in=s&kind=a+b&limit=5&open=true&ratio=0.10", ""},
		{"search_note", `{"scope":"s","limit":5.0,"tag":"[\"b\",\"a\"]","id":[2,"1"]}`, "GET /v1/search?id%5B%5D=2&id%5B%5D=1&in=s&kind=a+b&limit=5&tag=b&tag=a", ""},
		{"search_note", `{"scope":"s","before":"x","after":null}`, "GET /v1/search?before=x&in=s&kind=a+b", ""},
		{"list_note", `{}`, "GET /v1/notes?per=20", ""},
		{"create_note", `{}`, "POST /v1/notes", ""},
		{"create_note", `{"ref":9007199254740993,"title":"[\"not decoded\"]"}`, "POST /v1/notes", `{"title":"[\"not decoded\"]","ref":9007199254740993}`},
		{"create_note", `{"title":5,"extra":"{\"z\":1,\"a\":[null]}"}`, "POST /v1/notes", `{"title":"5","extra":{"z":1,"a":[null]}}`},
		{"create_note", `{"scores":{"x":"3"},"steps":{"one":{"seconds":2,"kind":"wait"}}}`, "POST /v1/notes", `{"scores":{"x":3},"steps":{"one":{"kind":"wait","seconds":2}}}`},
		{"edit_note", `{"title":"t"}`, "PATCH /v1/notes", `{"title":"t","state":"later","notify":false,"gone":null,"tags":["a","b"],"opts":{"depth":2}}`},
		{"create_alert", `{"event":{"note":{"text":"hi","by":"x"},"level":2,"other":1}}`, "POST /v1/alerts", `{"message":"hi","level":2,"via":"beaver"}`},
		{"search_graph", `{"text":"t","ids":[7]}`, "POST /v1/graphql", `{"query":"query Find($text: String!, $first: Int = 5, $ids: [ID!], $order: Order) { find(text: $text) { ...F } } fragment F on Note { id }","operationName":"Find","variables":{"text":"t","ids":["7"]}}`},
		{"delete_note", `{"name":"n"}`, "DELETE /v1/notes/n", ""},
		{"rename_note", `{}`, "PUT /v1", ""},
	} {
		r.succeeds(c.tool, c.arguments)
		request := r.only()
		equal(t, request.line, c.line)
		equal(t, request.body, c.body)
		equal(t, request.header.Get("Content-Type") == "application/json", c.body != "")
	}
}

func TestWhatIsRefusedUnsent(t *testing.T) {
	r := serve(t, wrap(requestGrants), ok)
	for _, c := range []struct{ tool, arguments, words string }{
		{"get_note", `{}`, `"name" is required`},
		{"get_note", `{"name":""}`, "must not be empty"},
		{"get_note", `{"name":".."}`, "`..`"},
		{"get_note", `{"name":"../../x"}`, "`..`"},
		{"get_note", `{"name":"a%2F..%2Fb"}`, "`..`"},
		{"get_note", `{"name":"a\\..\\b"}`, "`..`"},
		{"get_note", `{"name":"a\nb"}`, "control character"},
		{"get_note", `{"name":{"a":1}}`, "must be a string"},
		{"get_note", `{"name":"a","name":"b"}`, "given twice"},
		{"get_note", `{"name":"a","nmae":"b"}`, `unknown argument "nmae" (accepted: "name")`},
		{"get_file", `{"path":"a/../b"}`, "`..`"},
		{"get_file", `{"path":"/etc"}`, "must not start"},
		{"search_note", `{"scope":"s","limit":"5.5"}`, `"limit" must be an integer`},
		{"search_note", `{"scope":"s","limit":"five"}`, `"limit" must be an integer`},
		{"search_note", `{"scope":"s","limit":51}`, "at most 50"},
		{"search_note", `{"scope":"s","limit":1e999999999}`, "digits"},
		{"search_note", `{"scope":"s","state":"all"}`, `one of "open", "closed"`},
		{"search_note", `{"scope":"s","tag":["a","b","c"]}`, "at most 2 items"},
		{"search_note", `{"scope":"s","before":"x","after":"y"}`, "only one of"},
		{"create_note", `{"place":{}}`, `"place.city" is required`},
		{"create_note", `{"place":{"city":"x","admin":true}}`, `unknown key "admin"`},
		{"create_note", `{"labels":[{"a":1}]}`, `"labels[0]" must be a string`},
		{"create_note", `{"scores":{"x":10}}`, "at most 9"},
		{"create_note", `{"steps":{"a":{"kind":"jump"}}}`, `one of "wait", "say"`},
		{"create_note", `{"extra":{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}}`, "128"},
		{"edit_note", `{"state":"open"}`, "unknown argument"},
		{"create_alert", `{"event":{"note":{},"level":1}}`, `"event.note.text" is required`},
		{"search_graph", `{"text":"t","first":11}`, "at most 10"},
		{"search_graph", `{"query":"mutation { drop }","text":"t"}`, "unknown argument"},
	} {
		r.fails(c.tool, c.arguments, 400, c.words)
		r.none()
	}
}

func TestCredentialsAreTheOperators(t *testing.T) {
	t.Setenv("TEST_KEY", " service-token\n")
	for auth, check := range map[string]func(sent){
		`none`:                            func(s sent) { equal(t, s.header.Get("Authorization"), "") },
		`bearer { value env "TEST_KEY" }`: func(s sent) { equal(t, s.header.Get("Authorization"), "Bearer service-token") },
		`header-token { header "X-Key"; prefix "key "; value { ssm "/x"; env "TEST_UNSET"; file "/no/such/file"; env "TEST_KEY"; literal "last" } }`: func(s sent) {
			equal(t, s.header.Get("X-Key")+s.header.Get("Authorization"), "key service-token")
		},
		`query-param { param "key" { value env "TEST_KEY" } }`: func(s sent) { equal(t, s.line, "GET /x?key=service-token") },
	} {
		r := serve(t, `wrap t { base-url "UPSTREAM//"; header "X-Team" "blue"; auth `+auth+`; can get x { path "/x"; query "key" } }`, ok)
		r.succeeds("get_x", `{"key":"mine"}`, "Authorization", "Bearer caller-token", "Cookie", "a=b", "X-Key", "mine")
		request := r.only()
		check(request)
		equal(t, request.header.Get("Cookie"), "")
		equal(t, request.header.Get("X-Team"), "blue")
		holds(t, request.header.Get("User-Agent"), "mcp-beaver")
	}
}

func TestACredentialIsReadOnEveryCall(t *testing.T) {
	r := serve(t, `wrap t { base-url "UPSTREAM"; auth bearer { value env "TEST_KEY" }; can get x { path "/x" } }`, ok)
	r.fails("get_x", `{}`, 503, "TEST_KEY is unset")
	r.none()
	for _, key := range []string{"first", "second"} {
		t.Setenv("TEST_KEY", key)
		r.succeeds("get_x", `{}`)
		equal(t, r.only().header.Get("Authorization"), "Bearer "+key)
	}
}

func TestAPathMayBeAWholeURL(t *testing.T) {
	r := serve(t, `wrap t { auth bearer { value literal "k" }; can get x { path "UPSTREAM/x/{id}" } }`, ok)
	r.succeeds("get_x", `{"id":"1"}`)
	request := r.only()
	equal(t, request.line+" "+request.header.Get("Authorization"), "GET /x/1 Bearer k")
}

func TestRestrictBindsANameWhereverItIsSent(t *testing.T) {
	r := serve(t, wrap(`
		restrict owner matches "acme" "acme-*" "other"
		restrict owner matches "acme*"
		can get repo { path "/repos/{owner}" }
		can list repo { path "/repos"; query "who" upstream="owner" }
		can search repo { path "/search"; query { array "owner" } }
		can create repo { path "/repos"; body "owner" }
		can add repo { path "/repos"; body { map "repo.by" to="owner" } }
		can view repo { path "/repos?owner={by}" }`), ok)
	for tool, form := range map[string]string{
		"get_repo": `{"owner":V}`, "list_repo": `{"who":V}`, "search_repo": `{"owner":["acme",V]}`,
		"create_repo": `{"owner":V}`, "add_repo": `{"repo":{"by":V}}`, "view_repo": `{"by":V}`,
	} {
		r.succeeds(tool, strings.Replace(form, "V", `"acme-labs"`, 1))
		r.only()
		for _, value := range []string{`"evil"`, `"other"`, `"acmeX"`, `"ACME"`, `"acme-a/b"`, `""`} {
			r.fails(tool, strings.Replace(form, "V", value, 1), 403, "outside this server's policy")
		}
		r.fails(tool, `{}`, 400, "required")
		r.none()
	}
	r.fails("search_repo", `{"owner":[]}`, 403, "outside")
}

func TestAWideToolSendsEachArgumentToItsPlace(t *testing.T) {
	var names, given []string
	for i := range 200 {
		if names = append(names, fmt.Sprintf(`"f%d"`, i)); i%2 == 0 {
			given = append(given, fmt.Sprintf(`"f%d":"%d"`, i, i))
		}
	}
	r := serve(t, wrap(`can create x { path "/x"; query "a" "b"; body `+strings.Join(names, " ")+`; set z=1 }`), ok)
	r.succeeds("create_x", `{"b":"2",`+strings.Join(given, ",")+`}`)
	request := r.only()
	equal(t, request.line+request.body, `POST /v1/x?b=2{`+strings.Join(given, ",")+`,"z":1}`)
}
