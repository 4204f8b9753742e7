package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func sql(inside string) string {
	return `wrap t { database pgx { value env "D" }; can get x { sql { ` + inside + ` } } }`
}

func graphql(inside string) string { return grant("graphql {\n" + inside + "\n}") }

const client = `client-id "i"; client-secret env "S"`

// Each file has one fault, and gets one error.
func TestFaultyFiles(t *testing.T) {
	for source, want := range map[string]string{
		``:                      "needs one `wrap",
		`warp t { can get x }`:  "did you mean `wrap`?",
		beside(`wrap again {}`): "already a `wrap`",
		`wrap t { auth none }`:  "grants nothing",
		wrap(`proxy p {}; can get x { path "/" }`):                             "unknown node `proxy`",
		beside(`action a {}`):                                                  "unknown node `action`",
		`wrap { auth none; can get x { path "https://a.example/" } }`:          "write `wrap NAME",
		`wrap t { base-url "a.example"; can get x { path "/" } }`:              "needs an `auth`",
		`wrap t { auth none; can get x { path "/" }; can get y { path "/" } }`: "no `base-url`",
		`wrap t { auth none; can get x { path "https://{host}/" } }`:           "cannot be used",

		grant(`}; base-url "ftp://a.example"; can get y { path "/"`): "neither http nor https",
		grant(`}; base-url { value env "U" }; can get y { path "/"`): "other form",
		grant(`}; auth baerer {`):                                    "did you mean `bearer`?",
		grant(`}; auth none { value env "K"`):                        "takes no block",
		grant(`}; auth bearer {`):                                    "needs a `value`",
		grant(`}; auth bearer { value ssm "/k"`):                     "not a provider",
		grant(`}; auth bearer { value { ssm "/k" }`):                 "unknown provider `ssm`",
		grant(`}; auth bearer { value env ""`):                       "empty string",
		grant(`}; auth bearer { value {}`):                           "no source",
		grant(`}; auth bearer { value env "A" { env "B" }`):          "takes no argument",
		grant(`}; auth bearer { value oauth2 "c"`):                   "no `oauth2-client",
		grant(`}; auth header-token { value env "K"`):                "needs a `header`",
		grant(`}; auth query-param {`):                               "needs a `param`",
		grant(`}; header "authorization" "x" {`):                     "state it with `auth`",
		grant(`}; header "content-type" "x" {`):                      "follows from the request",
		grant(`}; header "A" "1"; header "a" "2" {`):                 "already stated",
		grant(`}; header "A:" "1" {`):                                "not a header name",
		grant(`}; header "A" "1\r\nB: 2" {`):                         "line break",
		grant(`}; database mysql { value env "D"`):                   "unknown database `mysql`",
		grant(`}; provider p { exec "x"`):                            "never run",
		grant(`}; restrict ib matches "a" {`):                        "did you mean `id`?",
		grant(`}; restrict id matches "[a" {`):                       "malformed",
		grant(`}; restrict id matches "a*[" {`):                      "malformed",
		grant(`}; restrict id equals "a" {`):                         "unknown word `equals`",
		grant(`}; restrict id matches {`):                            "wrong number of arguments",
		grant(`}; override restrict id matches "a" {`):               "nothing to override",
		grant(`}; override can get y { path "/y"`):                   "no denial",
		grant(`}; can create x { path "/y"`):                         "tool `create_x` is already stated",
		grant(`}; can get "*" { path "/y"`):                          "needs an API document",
		grant(`}; can get "a b" { path "/y"`):                        "cannot hold a space",
		grant(`}; can get y {`):                                      "needs a `path`",
		grant(`}; can get y { pth "/y"`):                             "did you mean `path`?",
		grant(`}; can get y { path "y"`):                             "run on into the host",
		grant(`}; can get y { path "/y/{id"`):                        "not closed",
		grant(`}; can get y { path "/y/../z"`):                       "`..` segment",
		grant(`}; can get y { path "https://b.example/y"`):           "cannot be a whole URL",
		grant(`}; can get y { path "/y?a=1"; query "a"`):             "already has a parameter `a`",
		grant(`path "/again"`):                                       "already stated",
		grant(`method "FETCH"`):                                      "unknown method",
		grant(`describe ""`):                                         "empty string",
		grant(`describe (note)"x"`):                                  "annotation",
		grant(`raw-response #true`):                                  "takes no argument",
		grant(`raw-response; fail-when "a"`):                         "cannot stand beside",
		grant(`fail-when "a =="`):                                    "not valid JMESPath",
		grant(`fail-when "lenght(a)"`):                               "no function lenght()",
		grant(`fail-when "a != $ib"`):                                "did you mean `id`?",
		grant(`returns "a" "a"`):                                     "named twice",

		grant(`query`): "either names or a block",
		grant(`query "a" { field "b" type="string" }`):                                   "either names or a block",
		grant(`query "id"`):                                                              "already an input",
		grant(`query "a"; body "a"`):                                                     "already an input",
		grant(`query "a" "b" upstream="c"`):                                              "renames one",
		grant(`query "a" upstream="a"`):                                                  "own name",
		grant(`query "a"; query "b" upstream="a"`):                                       "already has a parameter",
		grant(`query { object "a" }`):                                                    "unknown node `object`",
		grant(`query { field "a" }`):                                                     "needs the property `type`",
		grant(`query { field "a" type="strng" }`):                                        "did you mean `string`?",
		grant(`query { field "a" type="string" minimum=1 }`):                             "unknown property `minimum`",
		grant(`query { field "a" type="string" requierd=#true }`):                        "did you mean `required`?",
		grant(`query { field "a" type="string" required="yes" }`):                        "must be a boolean",
		grant(`query { field "a" type="string" type="integer" }`):                        "given twice",
		grant(`query { field "a" type="number" minimum=2 maximum=1 }`):                   "above `maximum`",
		grant(`query { field "a" type="number" maximum=#inf }`):                          "finite",
		grant(`query { field "a" type="integer" maximum=1 default=2 }`):                  "at most 1",
		grant(`query { field "a" type="integer" { enum "x" } }`):                         "must be an integer",
		grant(`query { array "a" type="string" }`):                                       "unknown property `type`",
		grant(`query { array "a" items="object" }`):                                      "unknown `items` value",
		grant(`query { array "a" min-items=2 max-items=1 }`):                             "above `max-items`",
		grant(`query { array "a" min-items=-1 }`):                                        "out of range",
		grant(`query "a"; query { mutually-exclusive "a" "c" }`):                         "unknown query field `c`",
		grant(`query "a" "b"; query { mutually-exclusive a b; mutually-exclusive b a }`): "repeats",

		grant(`body "a" required=#true`):                                                        "unknown property",
		grant(`body { object "a" }`):                                                            "no fields",
		grant(`body { object "a" raw=#true { field "b" type="string" } }`):                      "takes no block",
		grant(`body { object "a" raw=#true keyed=#true }`):                                      "unknown property `keyed`",
		grant(`body { object "a" keyed=#true }`):                                                "needs a `entry`",
		grant(`body { array "a" raw=#true max-items=1 }`):                                       "unknown property `max-items`",
		grant(`body { field "a" type="string" upstream="b" }`):                                  "unknown property `upstream`",
		grant(`body { object "a" { array "b"; array "b" } }`):                                   "stated twice",
		grant(`body { object a keyed=true { entry { variant on=k { case x { array k } } } } }`): "variant's tag",
		grant(`body "a"; body { map "b" to="c" }`):                                              "either fields or `map`",
		grant(`body { map "a.b" to="x"; map "a" to="y" }`):                                      "holds another",
		grant(`body { map "a" to="x"; map "a.b" to="y" }`):                                      "lies within another",
		grant(`body { map "a" to="x"; map "b" to="x" }`):                                        "already fills",
		grant(`body { map "a..b" to="x" }`):                                                     "joined by dots",
		grant(`body { map "a" to="x" }; set x=1`):                                               "also an input",
		grant(`body "a"; set a=1`):                                                              "also an input",
		grant(`set`):                                                                            "fixes nothing",
		grant(`set a=1 { a 2 }`):                                                                "stated twice",
		grant(`set { a }`):                                                                      "either values or a block",
		grant(`set a=#nan`):                                                                     "JSON cannot carry",

		graphql(`document "query {"`):                                      "not valid GraphQL",
		graphql(`document "query A { a } query B { b }"`):                  "2 operations",
		graphql(`document "query($a: Int, $a: Int) { a }"`):                "already an input",
		graphql(`document "query($a: Order) { a }"`):                       "type of Order is not known",
		graphql(`document "query($a: Int) { a }"; variable a type=string`): "remove `type`",
		graphql(`document "query($a: Int) { a }"; variable b`):             "unknown variable `b`",
		graphql(`document "{ a }" }; set a=1 {`):                           "cannot stand beside",
		graphql(`document "{ a }" }; method "GET" {`):                      "sent by POST",
		sql(`statement "delete from t"`):                                   "may write",
		sql(`statement "select $1"`):                                       "1 placeholders and 0",
		sql(`statement "select 1"; max-rows 10001`):                        "from 1 to 10000",
		sql(`statement "select 1" }; query "a" {`):                         "cannot stand beside",
		`wrap t { can get x { sql { statement "select 1" } } }`:            "needs a database",

		beside(`instructions { text " " }`):                                           "empty",
		beside(`instructions { text "` + strings.Repeat("é", 251) + `" }`):            "502 bytes",
		beside(`server-info name="get_x"`):                                            "already stated",
		beside(`server-info disabled name="x"`):                                       "unknown property",
		beside(`resource r { audience user; text t }`):                                "needs the property `uri`",
		beside(`resource r uri="a:b" priority=2 { audience user; text t }`):           "from 0 to 1",
		beside(`resource r uri="a:b" { audience user user; text t }`):                 "given twice",
		beside(`prompt p { text t }; prompt p { text t }`):                            "already stated",
		beside(`pin get_x { query b literal "1" }`):                                   "already has a parameter",
		beside(`pin get_x { query c ssm "1" }`):                                       "not a provider",
		beside(`pin get_x { query c env U from="path:x" }`):                           "query:NAME",
		beside(`pin get_y { query c env U }`):                                         "did you mean `get_x`?",
		beside(`rate-limit "0/1s"`):                                                   "above zero",
		beside(`rate-limit "1/soon"`):                                                 "not a duration",
		beside(`rate-limit "1/1s" { bucket b }`):                                      "there is none",
		beside(`rate-limit "1/1s" { store redis literal "nowhere" }`):                 "redis://",
		beside(`cache get_x ttl="25h"`):                                               "24h or less",
		beside(`cache create_x ttl="1m"`):                                             "may write",
		beside(`cache get_x ttl="1m"; confirm get_x`):                                 "has `confirm`",
		beside(`cache mcp_beaver_info ttl="1m"`):                                      "reaches no upstream",
		beside(`reject-empty get_x; reject-empty get_x`):                              "already stated",
		beside(`reject-empty-argument get_x field=c`):                                 "unknown field `c`",
		beside(`extract get_x as="pdf-text"`):                                         "add `raw-response`",
		beside(`limit get_x`):                                                         "sets no bound",
		beside(`withhold get_x { reason r }`):                                         "is granted",
		beside(`withhold a { reason r }; withhold b { reason r; alternative a }`):     "withheld too",
		beside(`forward-header "cookie"`):                                             "never goes upstream",
		beside(`ignore-undeclared-arguments create_x`):                                "has no `map`",
		beside(`oauth2-client c { token-url "http://id.example/t"; ` + client + ` }`): "unencrypted",
		beside(`app a uri="https://a" file="w.html" { tool get_x }`):                  "starts with `ui://`",
		beside(`app a uri="ui://a" file="/w.html" { tool get_x }`):                    "absolute",
		beside(`app a uri="ui://a" file="none.html" { tool get_x }`):                  "not sent with the policy",
		beside(`app a uri="ui://a" file="empty.html" { tool get_x }`):                 "is empty",
		beside(`app a uri="ui://a" file="w.html" { tool get_x visibility="user" }`):   "unknown visibility",
	} {
		if _, err := compileText(source); err == nil || !strings.Contains(err.Error(), want) || strings.Count("\n"+err.Error(), "\nt.mcp.kdl") != 1 {
			t.Errorf("%s\ngave %v\nwant one error with %q\n", source, err, want)
		}
	}
}

func TestAllFaultsAreShownAtOnce(t *testing.T) {
	_, err := compileText("\uFEFFcahce \"get_x\"\r\nwrap t {\r\n\tbase-url \"a.example\"; auth none\r\n\trestrcit id matches \"é*\"\r\n\tcan get x { path \"/é\"; method 7 }\r\n}\r\n")
	const want = "t.mcp.kdl:1:1: unknown node `cahce`; did you mean `cache`?\n" +
		"    1 | cahce \"get_x\"\n" +
		"      | ^\n" +
		"t.mcp.kdl:4:2: unknown node `restrcit`; did you mean `restrict`?\n" +
		"    4 | \trestrcit id matches \"é*\"\n" +
		"      | \t^\n" +
		"t.mcp.kdl:5:32: `method` needs a string here, not a number; put it in double quotes\n" +
		"    5 | \tcan get x { path \"/é\"; method 7 }\n" +
		"      | \t                              ^"
	if fmt.Sprint(err) != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestAReportIsBounded(t *testing.T) {
	_, err := compileText(beside(strings.Repeat("nonsense; ", 100_000)))
	if text := fmt.Sprint(err); len(text) > 100_000 || !strings.HasSuffix(text, "and 99900 more errors") {
		t.Errorf("the report has %d bytes, and ends %q", len(text), text[len(text)-50:])
	}
	_, err = compileText(beside(strings.Repeat(" ", compile.DefaultMaxSourceBytes)))
	if !strings.Contains(fmt.Sprint(err), "over the limit of 4194304 bytes") {
		t.Errorf("a large file gave %v", err)
	}
}

func TestWrittenSecretsAreNotShown(t *testing.T) {
	for _, line := range []string{
		`auth bearer { value literal "PLANTED" } oops=1`,
		`auth bearer { value literal "PLANTED" }; oops`,
		`auth bearer { value { literal #"PLANTED"# }; oops }`,
		`auth bearer { value literal PLANTED/x }`,
		`auth bearer { value literal "PLANTED }`,
		`auth bearer { value "PLANTED" }`,
		`auth bearer "PLANTED"`,
		`base-url "https://chat.example/hook/PLANTED"; oops`,
		`base-url "https://user:PLANTED@chat.example"`,
		`base-url "chat.example?key=PLANTED"`,
		`header "Authorization" "Bearer PLANTED"`,
	} {
		source := grant("}\n" + line + "\ncan get y { path \"/y\"")
		_, err := compileText(source)
		redacted := compile.Redact(&beaverv1.File{Name: "t.mcp.kdl", Content: []byte(source)})
		if err == nil || strings.Contains(err.Error()+string(redacted), "PLANTED") {
			t.Errorf("%s gave\n%v\n%s", line, err, redacted)
		}
	}
}

func TestWarnings(t *testing.T) {
	for source, want := range map[string]string{
		wrap(`can update x { path "/x" }`):                    "t.mcp.kdl:4:1: tool `update_x`: the verb `update` stands for no method, so it is sent as POST",
		wrap(`can update x { path "/x"; method "PUT" }`):      "",
		wrap(`can get "a.b" { path "/x" }`):                   "many hosts refuse",
		beside(`resource r uri="a:b" { text t }`):             "no `audience`",
		grant(`}; never delete y {`):                          "protects nothing",
		grant(`}; never delete "*" {`):                        "",
		grant(`}; allow-metacharacters "id" {`):               "",
		grant(`}; auth bearer { value { ssm "/k"; env "K" }`): "no provider `ssm`",
		"wrap r\"t\" {\nbase-url r#\"a.example\"#\nauth \"none\"\ncan \"edit\" \"x\" { path \"/\"; set open=false; }\n}": "",
	} {
		result, err := compileText(source)
		if got := strings.Join(result.Warnings, "\n"); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\ngave %v %q, want %q", source, err, got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(beside(`pin get_x { query c env U }; confirm create_x; withhold a_b { reason r }; app a uri="ui://a" file="w.html" { tool get_x }`))
	f.Add(grant(`body { map "a.b" to="x" }; set y=1 { z 1 2 }; query { array q { enum 1 } }; fail-when "$id"`))
	f.Add(graphql(`document "query($a: [T!]) { a }"; variable a type=integer maximum=1`))
	f.Add(sql(`statement "select ?"; param a type=string`) + `; rate-limit "1/1s" { store redis env R }`)
	f.Fuzz(func(t *testing.T, source string) {
		compile.Redact(&beaverv1.File{Content: []byte(source)})
		if result, err := compileText(source); err == nil && len(result.Policy.GetTools()) == 0 && !strings.Contains(source, "disabled") {
			t.Error("a file compiled to no tool")
		}
	})
}
