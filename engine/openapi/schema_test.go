package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

func TestKeywords(t *testing.T) {
	for _, c := range []struct{ schema, takes, refuses string }{
		{"{type: integer, maximum: 9007199254740992}", "9007199254740992", "9007199254740993"},
		{"{enum: [9007199254740993]}", "9007199254740993", "9007199254740992"},
		{"{type: number, minimum: 0, exclusiveMinimum: true}", "0.1", "0"},
		{"{type: number, exclusiveMaximum: 1, multipleOf: 0.1}", "0.3", "1 0.35"},
		{"{type: string, minLength: 2, maxLength: 2}", `"éé"`, `"é" "abc"`},
		{"{type: string, pattern: '^(?!root)[a-z]+$'}", `"ada"`, `"root" "A"`},
		{"{type: string, enum: [1, a, 2020-01-02]}", `"1" "a" "2020-01-02"`, `"b"`},
		{"{const: a}", `"a"`, `"b"`},
		{"{type: [integer, boolean, 'null']}", "1 true null", `"a" 1.5`},
		{"{anyOf: [{type: string}, {type: 'null'}]}", `"a" null`, "[]"},
		{"{allOf: [{type: number, minimum: 1, maximum: 9}, {type: integer, maximum: 5}]}", "1 5", "0 6 1.5"},
		{"{allOf: [{pattern: a}, {pattern: b}]}", `"ab"`, `"a" "b"`},
		{"{oneOf: [{type: integer, multipleOf: 2}, {type: integer, multipleOf: 3}]}", "2 3", "6 5"},
		{"{oneOf: [{type: string, format: date}, {type: string, format: uuid}]}", `"a"`, "{}"},
		{"{type: string, not: {enum: [root]}}", `"a"`, `"root"`},
		{"{type: array, uniqueItems: true, minItems: 1}", `[1,"1"]`, `[] [1,1.0] [{"a":1,"b":2},{"b":2,"a":1}]`},
		{"{type: array, items: {type: string}, enum: [a, b]}", `["a","b"]`, `["c"]`},
		{"{prefixItems: [{type: integer}, {type: boolean}], items: false}", "[1,true]", "[true] [1,true,2]"},
		{"{type: array, contains: {const: 1}}", "[2,1]", "[2] []"},
		{"{properties: {a: {}}}", `{"a":1}`, `{"b":1}`},
		{"{properties: {a: {}}, additionalProperties: true}", `{"b":1}`, "1"},
		{"{properties: {a: {}}, additionalProperties: {type: integer}}", `{"a":[],"b":1}`, `{"b":[]}`},
		{"{patternProperties: {'^x-': {type: integer}}}", `{"x-a":1}`, `{"x-a":[]} {"y":1}`},
		{"{type: object, propertyNames: {maxLength: 1}, minProperties: 1, maxProperties: 1}", `{"a":1}`, `{} {"ab":1} {"a":1,"b":1}`},
		{"{type: object, required: [a]}", `{"a":1,"b":1}`, `{"b":1}`},
		{"{properties: {a: {type: string, required: true}, b: false}}", `{"a":"x"}`, `{} {"a":"x","b":1}`},
		{"{properties: {a: {}, b: {}}, dependentRequired: {a: [b]}}", `{"b":1} {"a":1,"b":1}`, `{"a":1}`},
		{"{properties: {k: {}}, if: {properties: {k: {const: 1}}}, then: {properties: {n: {type: integer}}, required: [n]}}", `{"k":2} {"k":1,"n":1}`, `{"k":1}`},
	} {
		t.Run(c.schema, func(t *testing.T) {
			var exchanges []exchange
			for value := range strings.FieldsSeq(c.takes) {
				exchanges = append(exchanges, sent(`{"v":`+value+`}`))
			}
			for value := range strings.FieldsSeq(c.refuses) {
				exchanges = append(exchanges, exchange{`{"v":` + value + `}`, `!"v`})
			}
			check(t, v31+withField(c.schema), grantIt, exchanges...)
		})
	}
}

// wantPortable fails if the one tool's schema has what hosts refuse.
func wantPortable(t *testing.T, document string) string {
	t.Helper()
	published := string(schema.Publish(mustBuild(t, document, offline+grantIt).Policy.GetTools()[0].GetInput()))
	for _, keyword := range []string{`"$ref"`, `"allOf"`, `"oneOf"`, `"not"`, `"type":[`} {
		if strings.Contains(published, keyword) {
			t.Errorf("the schema has %s: %.500s", keyword, published)
		}
	}
	return published
}

const payments = `components: {schemas: {
  Card: {required: [number], properties: {number: {type: string}}},
  Bank: {required: [iban], properties: {iban: {type: string}}}}}
`

func TestRootAlternatives(t *testing.T) {
	const card, bank = "{$ref: '#/components/schemas/Card'}", "{$ref: '#/components/schemas/Bank'}"
	document := v30 + payments + withBody("{oneOf: ["+card+", "+bank+"]}")
	wantPortable(t, document)
	check(t, document, grantIt,
		exchange{`{"body":{"iban":5}}`, `POST /x | {"iban":"5"}`},
		exchange{`{"body":{"iban":"a","number":"b"}}`, "!fits none"},
		exchange{`{"body":{}}`, "!fits none"})

	document = v30 + payments + withBody("{allOf: ["+card+", "+bank+"]}")
	wantPortable(t, document)
	check(t, document, grantIt, sent(`{"number":"a","iban":"b"}`), exchange{`{"number":"a"}`, `!"iban" is required`})

	document = v30 + payments + withBody("{properties: {sum: {type: integer}}, oneOf: ["+card+", "+bank+"]}")
	wantPortable(t, document)
	check(t, document, grantIt, sent(`{"sum":1,"iban":"b"}`), exchange{`{"sum":1}`, "!fits none"}, exchange{`{"number":"a","iban":"b"}`, "!exactly one"})
	if got := mustBuild(t, document, offline+grantIt).Policy.GetTools()[0].GetDescription(); got != "Give exactly one of: `number`; `iban`." {
		t.Errorf("the description is %q", got)
	}
}

func TestDiscriminator(t *testing.T) {
	const subtypes = `
  Cat: {allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {lives: {type: integer}}, required: [lives]}]},
  Dog: {allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {tricks: {type: integer}}}]}}}
`
	const discriminator = "discriminator: {propertyName: kind, mapping: {cat: '#/components/schemas/Cat'}}"
	const choice = "oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]"
	for _, pet := range []string{"properties: {kind: {type: string}}, " + choice, "properties: {kind: {type: string}}", choice} {
		document := v30 + "components: {schemas: {Pet: {" + pet + ", " + discriminator + "}," + subtypes + withField("{$ref: '#/components/schemas/Pet'}")
		wantPortable(t, document)
		check(t, document, grantIt,
			sent(`{"v":{"kind":"cat","lives":9}}`), sent(`{"v":{"kind":"Dog","tricks":1}}`),
			exchange{`{"v":{"kind":"cat"}}`, "!fits none"}, exchange{`{"v":{"kind":"fish"}}`, "!fits none"})
	}
}

func TestRecursion(t *testing.T) {
	document := v30 + `components: {schemas: {
  Folder: {properties: {name: {type: string}, children: {type: array, items: {$ref: '#/components/schemas/Folder'}}, owner: {$ref: '#/components/schemas/User'}}},
  User: {properties: {home: {nullable: true, allOf: [{$ref: '#/components/schemas/Folder'}]}}}}}
` + withBody("{$ref: '#/components/schemas/Folder'}")
	if published := wantPortable(t, document); len(published) > 4096 {
		t.Errorf("the schema has %d bytes", len(published))
	}
	check(t, document, grantIt,
		sent(`{"children":[{"children":[{"children":[{"name":"deep"}]}]}],"owner":{"home":{"owner":{"home":null}}}}`),
		exchange{`{"children":[{"children":[{"children":[{"title":"deep"}]}]}]}`, `!unknown key "title"`})
}

func TestSchemasThatMultiplyEndPromptly(t *testing.T) {
	tower := func(level string) string {
		var schemas strings.Builder
		for i := range 60 {
			fmt.Fprintf(&schemas, "S%d: %s, ", i, strings.ReplaceAll(level, "NEXT", fmt.Sprintf("{$ref: '#/components/schemas/S%d'}", i+1)))
		}
		return v30 + "components: {schemas: {" + schemas.String() + "S60: {type: object}}}\n" + withField("{$ref: '#/components/schemas/S0'}")
	}
	for _, level := range []string{"{properties: {a: NEXT, b: NEXT}}", "{allOf: [NEXT, NEXT]}"} {
		if published := wantPortable(t, tower(level)); len(published) > 256<<10 {
			t.Errorf("%s: the schema has %d bytes", level, len(published))
		}
		check(t, tower(level), grantIt, sent(`{"v":{"a":{"b":{}}}}`))
	}
	wantError(t, tower("{allOf: [NEXT], anyOf: [{minProperties: 0}, {maxProperties: 9}]}"), offline+grantIt, "combine in too many ways")
	wantPortable(t, v30+"components: {schemas: {A: {enum: [1], items: {$ref: '#/components/schemas/A'}}}}\n"+withField("{$ref: '#/components/schemas/A'}"))
	wantError(t, v30+"components: {schemas: {A: {$ref: '#/components/schemas/A'}}}\n"+withField("{$ref: '#/components/schemas/A'}"), offline+grantIt, "leads in a circle")
}
