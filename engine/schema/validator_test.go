package schema_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

// outcome returns the arguments as they will be sent, or "!" and the reason why not.
func outcome(v *schema.Validator, input string) string {
	arguments, err := v.Arguments([]byte(input))
	if err != nil {
		return "!" + err.Error()
	}
	return string(arguments.AppendObject(nil))
}

func wantOutcome(t *testing.T, v *schema.Validator, input, want string) {
	t.Helper()
	got := outcome(v, input)
	if reason, refused := strings.CutPrefix(want, "!"); got != want && (!refused || got[0] != '!' || !strings.Contains(got, reason)) {
		t.Errorf("%.100s: got %.300s, want %s", input, got, want)
	}
}

func TestValues(t *testing.T) {
	const variant = `type:TYPE_OBJECT variant{tag:"kind" cases{literal:"a" properties{name:"n" schema{type:TYPE_INTEGER}}}}`
	const either = `any_of{type:TYPE_INTEGER} any_of{type:TYPE_STRING}`
	for _, c := range []struct{ schema, given, want string }{
		{`type:TYPE_INTEGER`, `"5"`, `5`},
		{`type:TYPE_INTEGER`, `5.0`, `5`},
		{`type:TYPE_INTEGER`, `3.1e7`, `31000000`},
		{`type:TYPE_INTEGER`, `9007199254740993`, `9007199254740993`},
		{`type:TYPE_INTEGER`, `"5.5"`, `!"v" must be an integer`},
		{`type:TYPE_INTEGER`, `"five"`, `!must be an integer, not "five"`},
		{`type:TYPE_INTEGER`, `1e999999999`, `!more than 400 digits`},
		{`type:TYPE_NUMBER minimum:"0.1"`, `0.09999999999999999999`, `!at least 0.1`},
		{`type:TYPE_NUMBER enum_json:"1"`, `1.0`, `1.0`},
		{`type:TYPE_STRING`, `"007"`, `"007"`},
		{`type:TYPE_STRING`, `"[1]"`, `"[1]"`},
		{`type:TYPE_STRING`, `5`, `"5"`},
		{`type:TYPE_STRING`, `{"a":1}`, `!must be a string, not an object`},
		{`type:TYPE_STRING enum_json:'"a"'`, `"\u0061"`, `"\u0061"`},
		{`type:TYPE_STRING nullable:true enum_json:'"a"'`, `null`, `null`},
		{`type:TYPE_BOOLEAN`, `"true"`, `true`},
		{`type:TYPE_BOOLEAN`, `1`, `!must be a boolean`},
		{`type:TYPE_ARRAY items{type:TYPE_STRING}`, `"[\"bug\", 1]"`, `["bug","1"]`},
		{`type:TYPE_ARRAY items{type:TYPE_STRING}`, `[null]`, `!"v[0]" must be a string`},
		{`type:TYPE_ARRAY max_items:1`, `[1,2]`, `!at most 1 items`},
		{`type:TYPE_OBJECT undeclared:UNDECLARED_KEEP`, `"{\"a\":1,\"a\":2}"`, `!must be an object`},
		{`type:TYPE_OBJECT undeclared:UNDECLARED_DROP`, `{"a":1}`, `{}`},
		{`type:TYPE_OBJECT undeclared:UNDECLARED_KEEP entries{type:TYPE_INTEGER}`, `{"a":[]}`, `!"v.a" must be an integer`},
		{variant, `{"n":"1","kind":"a"}`, `{"kind":"a","n":1}`},
		{variant, `{"kind":"b"}`, `!"v.kind" must be one of "a"`},
		{either, `"5"`, `"5"`},
		{either, `5`, `5`},
		{either, `true`, `"true"`},
		{either, `[]`, `!fits none of its forms`},
		{``, `null`, `null`},
	} {
		want := c.want
		if want[0] != '!' {
			want = `{"v":` + want + `}`
		}
		wantOutcome(t, compile(t, withArgument(c.schema)), `{"v":`+c.given+`}`, want)
	}
}

func TestArguments(t *testing.T) {
	v := compile(t, `type:TYPE_OBJECT exclusive{names:"a" names:"b"}
		properties{name:"a" schema{type:TYPE_STRING}} properties{name:"b" schema{type:TYPE_INTEGER}}
		properties{name:"c" schema{type:TYPE_INTEGER default_json:"7"}}`)
	for input, want := range map[string]string{
		``:                                      `{"c":7}`,
		`null`:                                  `{"c":7}`,
		`{"c":1,"b":2,"a":null}`:                `{"b":2,"c":1}`,
		`{"a":"x","b":1}`:                       `!only one of "a", "b"`,
		`{"a":"x","\u0061":"y"}`:                `!given twice`,
		`{"d":1}`:                               `!unknown argument "d" (accepted: "a", "b", "c")`,
		`{"a":[],"c":[]}`:                       `!not an array; argument "c"`,
		`[]`:                                    `!must be a JSON object`,
		"{\"a\":\"\xff\"}":                      `!invalid arguments`,
		`{"a":` + nest("[", "", "]", 200) + `}`: `!128 levels`,
	} {
		wantOutcome(t, v, input, want)
	}
}

func nest(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

func TestFailureNamesTheFirstArgumentAtFault(t *testing.T) {
	_, err := compile(t, withArgument(`type:TYPE_ARRAY items{any_of{type:TYPE_INTEGER}}`)).Arguments([]byte(`{"v":[{}]}`))
	if failure, _ := errors.AsType[*call.Failure](err); failure == nil || failure.Rule != (call.Rule{Kind: call.InputRule, Subject: "v"}) {
		t.Errorf("got %#v", err)
	}
}

func TestCheckingAlwaysEnds(t *testing.T) {
	const tooLong = "!takes too long"
	define := func(forms string) *schema.Validator {
		return compile(t, withArgument(`ref:"t"`)+`definitions{name:"t" schema{`+forms+`}}`)
	}
	const list = `any_of{type:TYPE_ARRAY items{ref:"t"}}`
	wantOutcome(t, define(list+list), `{"v":`+nest("[", "1", "]", 100)+`}`, tooLong)
	wantOutcome(t, define(`any_of{ref:"t"}`), `{"v":1}`, tooLong)
	wantOutcome(t, define(`not{ref:"t"}`), `{"v":1}`, tooLong)
	wantOutcome(t, compile(t, withArgument(`pattern:"^(?!x)(a+)+$"`)), `{"v":"`+strings.Repeat("a", 64)+`!"}`, tooLong)

	node := func(tag string) string {
		return `one_of{type:TYPE_OBJECT properties{name:"child" schema{ref:"t"}} properties{name:"op" schema{enum_json:'"` + tag + `"'}}}`
	}
	tree := `{"v":` + nest(`{"child":`, `{"op":"or"}`, `,"op":"or"}`, 100) + `}`
	wantOutcome(t, define(node("and")+node("or")), tree, tree)
}

func TestCompileRefusesWhatItCannotEnforce(t *testing.T) {
	for text, reason := range map[string]string{
		`minimum:"nan"`:                            "not a finite number",
		`pattern:"("`:                              "not a regular expression",
		`ref:"missing"`:                            "no definition",
		`type:TYPE_INTEGER enum_json:'"a"'`:        "v: the enum value",
		`enum_json:"1" default_json:"2"`:           "the default 2 must be one of 1",
		`type:TYPE_STRING default_json:"not JSON"`: "the default",
	} {
		if _, err := schema.Compile(parse(t, withArgument(text))); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", text, err, reason)
		}
	}
}
