package openapi_test

import (
	"fmt"
	"testing"
)

const (
	list   = "{type: array, items: {type: string}}"
	record = "{type: object, properties: {R: {type: integer}, G: {type: integer}}}"
)

func TestStyles(t *testing.T) {
	values := [3]struct{ schema, json string }{{"{type: string}", `"a b"`}, {list, `["a","b"]`}, {record, `{"R":1,"G":2}`}}
	for _, c := range []struct {
		in, style string
		want      [3]string
	}{
		{"path", "", [3]string{"/x/a%20b", "/x/a,b", "/x/R,1,G,2"}},
		{"path", "explode: true", [3]string{"/x/a%20b", "/x/a,b", "/x/R=1,G=2"}},
		{"path", "style: label", [3]string{"/x/.a%20b", "/x/.a,b", "/x/.R,1,G,2"}},
		{"path", "style: label, explode: true", [3]string{"/x/.a%20b", "/x/.a.b", "/x/.R=1.G=2"}},
		{"path", "style: matrix", [3]string{"/x/;c=a%20b", "/x/;c=a,b", "/x/;c=R,1,G,2"}},
		{"path", "style: matrix, explode: true", [3]string{"/x/;c=a%20b", "/x/;c=a;c=b", "/x/;R=1;G=2"}},
		{"query", "", [3]string{"/x?c=a+b", "/x?c=a&c=b", "/x?R=1&G=2"}},
		{"query", "explode: false", [3]string{"/x?c=a+b", "/x?c=a,b", "/x?c=R,1,G,2"}},
		{"query", "style: spaceDelimited", [3]string{"/x?c=a+b", "/x?c=a%20b", "/x?c=R%201%20G%202"}},
		{"query", "style: pipeDelimited", [3]string{"/x?c=a+b", "/x?c=a%7Cb", "/x?c=R%7C1%7CG%7C2"}},
		{"query", "style: deepObject", [3]string{"/x?c=a+b", "/x?c%5B%5D=a&c%5B%5D=b", "/x?c%5BR%5D=1&c%5BG%5D=2"}},
		{"header", "", [3]string{"/x | C: a b", "/x | C: a,b", "/x | C: R,1,G,2"}},
		{"header", "explode: true", [3]string{"/x | C: a b", "/x | C: a,b", "/x | C: R=1,G=2"}},
		{"cookie", "", [3]string{"/x | Cookie: c=a%20b", "/x | Cookie: c=a; c=b", "/x | Cookie: R=1; G=2"}},
		{"cookie", "explode: false", [3]string{"/x | Cookie: c=a%20b", "/x | Cookie: c=a,b", "/x | Cookie: c=R,1,G,2"}},
	} {
		t.Run(c.in+" "+c.style, func(t *testing.T) {
			path := map[bool]string{true: "/x/{c}", false: "/x"}[c.in == "path"]
			for i, v := range values {
				document := v30 + oneOperation("get", path, fmt.Sprintf("parameters: [{name: c, in: %s, schema: %s, %s}]", c.in, v.schema, c.style))
				check(t, document, grantIt, exchange{`{"c":` + v.json + `}`, "GET " + c.want[i]})
			}
		})
	}
}

func TestSwaggerCollectionFormats(t *testing.T) {
	for format, want := range map[string]string{"": "1,2", "csv": "1,2", "ssv": "1%202", "tsv": "1%092", "pipes": "1%7C2", "multi": "1&c=2"} {
		document := v2 + oneOperation("get", "/x", "parameters: [{name: c, in: query, required: true, type: array, items: {type: integer, maximum: 5}, collectionFormat: '"+format+"'}]")
		check(t, document, grantIt, exchange{`{"c":[1,"2"]}`, "GET /x?c=" + want}, exchange{`{"c":[6]}`, "!at most 5"}, exchange{`{}`, "!is required"})
	}
}

func TestQueryValues(t *testing.T) {
	check(t, v30+oneOperation("get", "/x", `parameters: [
		{name: limit, in: query, schema: {type: integer, default: 30, nullable: true}},
		{name: tags, in: query, explode: false, schema: `+list+`},
		{name: where, in: query, content: {application/json: {schema: {type: object}}}},
		{name: at, in: query, allowReserved: true},
		{name: $top, in: query, schema: {type: integer}},
		{name: deep, in: query, style: deepObject, schema: {type: object}},
		{name: free, in: query, schema: {type: object}}]`), grantIt,
		exchange{`{}`, "GET /x"},
		exchange{`{"limit":null,"tags":[]}`, "GET /x"},
		exchange{`{"limit":9007199254740993}`, "GET /x?limit=9007199254740993"},
		exchange{`{"tags":["a,b"]}`, "!separates its items"},
		exchange{`{"where":{"a":1}}`, "GET /x?where=%7B%22a%22%3A1%7D"},
		exchange{`{"at":"a/b:c&d=e#f+"}`, "GET /x?at=a/b:c%26d%3De%23f%2B"},
		exchange{`{"top":3}`, "GET /x?%24top=3"},
		exchange{`{"deep":{"a":[{"b":1}]}}`, "GET /x?deep%5Ba%5D%5B0%5D%5Bb%5D=1"},
		exchange{`{"deep":{"a][b":1}}`, "!`[` or `]`"},
		exchange{`{"free":{"other":"a&b"}}`, "GET /x?other=a%26b"},
		exchange{`{"free":{"Limit":1}}`, "!names another parameter"},
	)
}

func TestPathItemParameters(t *testing.T) {
	check(t, v30+`
components: {parameters: {shop: {name: shop, in: path, required: true, schema: {type: integer}}}}
paths:
  /shops/{shop}/items/{undeclared}:
    parameters: [{$ref: '#/components/parameters/shop'}, {name: q, in: query, schema: {type: integer}}]
    get: {operationId: it, parameters: [{name: q, in: query, schema: {enum: [a]}}]}
`, grantIt,
		exchange{`{"shop":"7","undeclared":"a/b","q":"a"}`, "GET /shops/7/items/a%2Fb?q=a"},
		exchange{`{"shop":"x","undeclared":"a"}`, "!must be an integer"},
		exchange{`{"shop":1,"undeclared":".."}`, "!`..`"},
		exchange{`{"undeclared":"a"}`, `!"shop" is required`},
	)
}

func TestParameterNeverReplacesWhatThePolicySends(t *testing.T) {
	document := v30 + oneOperation("get", "/x", `parameters: [
		{name: x-key, in: header, required: true}, {name: X_Key, in: header}, {name: x-tenant, in: header}, {name: Authorization, in: header},
		{name: Host, in: header}, {name: X-HTTP-Method-Override, in: header}, {name: If-Match, in: header},
		{name: key, in: query}, {name: sid, in: cookie}, {name: theme, in: cookie}]`)
	refused := func(names ...string) (exchanges []exchange) {
		for _, name := range names {
			exchanges = append(exchanges, exchange{`{"` + name + `":"mine"}`, "!unknown argument"})
		}
		return exchanges
	}
	check(t, document, grantIt+`auth header-token { header "X-Key"; value literal "k" }; header "X-Tenant" "t"`, append(
		refused("x-key", "X_Key", "x-tenant", "Authorization", "Host", "X-HTTP-Method-Override"),
		exchange{`{"If-Match":"7"}`, "GET /x | If-Match: 7 | X-Key: k | X-Tenant: t"},
		exchange{`{"If-Match":"7\r\nX-Key: mine"}`, "!line break"},
	)...)
	check(t, document, grantIt+`auth query-param { param key { value literal "k" } }`, refused("key")...)
	check(t, document, grantIt+`auth header-token { header Cookie; prefix "sid="; value literal "k" }`, append(refused("sid"),
		exchange{`{"x-key":"1","theme":"a; sid=mine"}`, "GET /x | Cookie: sid=k; theme=a%3B%20sid%3Dmine | X-Key: 1"})...)
}

func TestOneNameInSeveralPlaces(t *testing.T) {
	document := v30 + oneOperation("put", "/teams/{name}", `parameters: [{name: name, in: query}, {name: Name, in: header}],
		requestBody: {content: {application/json: {schema: {properties: {name: {type: string}}}}}}`)
	check(t, document, grantIt, exchange{`{"name":"a","query_name":"b","body_name":"c","Name":"d"}`, `PUT /teams/a?name=b | Name: d | {"name":"c"}`})

	const arguments = `{"name":%q,"query_name":%q,"body_name":%q,"Name":%q}`
	check(t, document, grantIt+`restrict name matches "ok*"`,
		exchange{fmt.Sprintf(arguments, "ok1", "ok2", "ok3", "ok4"), `PUT /teams/ok1?name=ok2 | Name: ok4 | {"name":"ok3"}`},
		exchange{fmt.Sprintf(arguments, "no", "ok", "ok", "ok"), "!outside this server's policy"},
		exchange{fmt.Sprintf(arguments, "ok", "no", "ok", "ok"), "!outside this server's policy"},
		exchange{fmt.Sprintf(arguments, "ok", "ok", "no", "ok"), "!outside this server's policy"},
		exchange{fmt.Sprintf(arguments, "ok", "ok", "ok", "no"), "!outside this server's policy"},
	)
}

func TestRestrictBindsKeysInsideArguments(t *testing.T) {
	document := v30 + withBody(`{properties: {items: {type: array, items: {properties: {owner: {type: string}}}}, extra: {type: object}}}`)
	const rule = `restrict owner matches "acme"`
	check(t, document, grantIt+rule,
		sent(`{"items":[{"owner":"acme"},{}]}`),
		exchange{`{"items":[{"owner":"acme"},{"owner":"evil"}]}`, `!"items[1].owner" is outside`},
		exchange{`{"extra":{"a":[{"OWNER":"evil"}]}}`, "!is outside"},
		exchange{`{"extra":"{\"owner\":\"evil\"}"}`, "!is outside"},
		exchange{`{"extra":{"owner":{"login":"evil"}}}`, "!is outside"},
	)
	wantError(t, document, offline+"can call it { op it; body owner=evil }\n"+rule, "fixes `owner` to a value that the rule")
	check(t, document, "can call it { op it; body owner=acme }\n"+rule, exchange{`{}`, `POST /x | {"owner":"acme"}`})
}

func TestNoValueSpellsAnotherRoute(t *testing.T) {
	document := v30 + `paths:
  /issues/{id}: {get: {operationId: issue}}
  /issues/comments: {get: {operationId: comments}}
  /issues/pinned: {post: {operationId: otherMethod}}
  /issues/{id}.{format}: {get: {operationId: export, parameters: [{name: format, in: path, schema: {enum: [diff]}}]}}
  /branches/{name}: {get: {operationId: branch, parameters: [{name: name, in: path, x-multi-segment: true}]}}
  /branches/{name}/protection: {get: {operationId: protection}}
`
	const another = "!spells another route"
	check(t, document, "can get it { op issue }",
		exchange{`{"id":"comments"}`, another}, exchange{`{"id":"Comments"}`, another}, exchange{`{"id":"comments/"}`, another},
		exchange{`{"id":"comments;x"}`, another}, exchange{`{"id":"1.diff"}`, another},
		exchange{`{"id":"pinned"}`, "GET /issues/pinned"}, exchange{`{"id":"v1.2"}`, "GET /issues/v1.2"},
	)
	check(t, document, "can get it { op branch }",
		exchange{`{"name":"fix/typo"}`, "GET /branches/fix/typo"}, exchange{`{"name":"main/protection"}`, another})
	check(t, document, "can get it { op protection }", exchange{`{"name":"main"}`, "GET /branches/main/protection"})
}
