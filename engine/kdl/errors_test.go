package kdl

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

var mistakes = []struct{ name, src, at, message, fix string }{
	{"unclosed block", "a {\n  b { c }\n", "1:3", "block is never closed", "`}`"},
	{"stray brace", "a {}\n}", "2:1", "closes no block", "remove it"},
	{"brace on its own line", "a\n{\n}", "2:1", "expected a node name", "same line"},
	{"two blocks", "a {} {}", "1:6", "only one block", "merge"},
	{"entry after block", "a {} b", "1:6", "end after its block", "`;`"},
	{"unclosed string", "a b \"c\nd", "1:5", "not closed on its line", "add `\"`"},
	{"unclosed raw string", `a ##"b"#`, "1:3", "never closed", "add `\"##`"},
	{"unclosed multi-line", "a \"\"\"\nb\n", "1:3", "never closed", `"""`},
	{"unclosed comment", "a /* /* */\n", "1:3", "never closed", "`*/`"},
	{"text after opening quotes", `a """b"""`, "1:3", "must end its line", "next line"},
	{"text before closing quotes", "a \"\"\"\nb\"\"\"", "2:2", "must start its line", "next line"},
	{"short indent", "a \"\"\"\n  b\n c\n  \"\"\"", "3:1", "indentation", "same spaces"},
	{"unknown escape", `a "C:\dir"`, "1:6", "`\\d` is not an escape", `\\`},
	{"JSON escape", `a "\u00e9"`, "1:4", "not an escape", "braces"},
	{"surrogate", `a "\u{d800}"`, "1:4", "no Unicode character", "hex digits"},
	{"inner quote", `a "b "c""`, "1:7", "expected a space", `\"`},
	{"bare true", "a b true", "1:5", "bare `true`", "`#true`"},
	{"bare boolean on another property", "a b keyed=false", "1:11", "bare `false`", "`#false`"},
	{"bare null on a lenient property", "a b raw=null", "1:9", "bare `null`", "`#null`"},
	{"capital keyword", "a #True", "1:3", "not a keyword", "`#true`"},
	{"keyword as name", "null 1", "1:1", "cannot be a node name", `"null"`},
	{"number as key", "a 1=2", "1:3", "cannot be a property name", `"1"`},
	{"annotated key", "a (t)k=1", "1:6", "no type annotation", "after the `=`"},
	{"missing value", "a k=\nb", "1:5", "found the end of the line", ""},
	{"hash comment", "a\n# note\n", "2:1", "does not start a comment", "`//`"},
	{"hash comment that is a KDL 1 node", `#a "b"`, "1:1", "does not start a comment", "`//`"},
	{"typographic quotes", "a “b c”", "1:3", "typographic", "plain double quotes"},
	{"single quotes", "a '/b'", "1:4", "found `/`", "not single"},
	{"unquoted URL", "url https://example.com/v2\n", "1:5", "URL needs quotes", `"https://example.com/v2"`},
	{"unquoted path", "path /a/{b}; c", "1:6", "found `/`", `"/a/{b}"`},
	{"unquoted relative path", "file run/key", "1:9", "found `/`", `"run/key"`},
	{"unquoted duration", "ttl 90s", "1:5", "not a number", `"90s"`},
	{"comma", `a "b", "c"`, "1:6", "found `,`", "spaces alone"},
	{"backslash", `a b\c`, "1:4", "must end its line", "raw string"},
	{"idle slashdash", "a { /- }", "1:5", "nothing to comment out", "remove it"},

	{"mixed versions", `a #true r"b"`, "1:10", "expected a space", "raw string"},
	{"KDL 2 error wins", "a true\nb {", "1:3", "bare `true`", "`#true`"},
	{"marker bars KDL 1", "/- kdl-version 2\na true", "2:3", "bare `true`", "`#true`"},
	{"marker bars KDL 2", "\uFEFF/- kdl-version 1\r\na b", "2:3", "KDL 1", `"b"`},
	{"hash keyword in KDL 1", "/- kdl-version 1\na #true", "2:3", "not a keyword of KDL 1", "`true`"},
	{"open last node in KDL 1", "/- kdl-version 1\na { b }", "2:7", "must end before", "`;`"},

	{"Latin-1", "a\nb \"caf\xe9\"", "2:7", "0xE9 is not valid UTF-8", "UTF-8"},
	{"UTF-16 LE", "\xff\xfea\x00", "1:1", "UTF-16", "UTF-8"},
	{"UTF-16 BE", "\xfe\xff\x00a", "1:1", "UTF-16", "UTF-8"},
	{"UTF-16 without a mark", "a\x00\n\x00", "1:1", "UTF-16", "UTF-8"},
	{"direction mark", "a b\u202e", "1:4", "U+202E", `\u{202e}`},

	{"deep blocks", strings.Repeat("a{", 129) + strings.Repeat("}", 129), "1:258", "limit of 128", ""},
	{"deep dropped blocks", strings.Repeat("a /-{", 2000), "1:645", "limit of 128", ""},
	{"long number", "a 0b" + strings.Repeat("1", 1023), "1:3", "limit of 1024", "quotes"},
	{"long in decimal", "a 0x" + strings.Repeat("f", 1000), "1:3", "limit of 1024", "quotes"},
	{"long excerpt", "a 1" + strings.Repeat("x", 500), "1:3", "x...` is not a number", "x...`"},
}

func TestErrors(t *testing.T) {
	for _, tt := range mistakes {
		t.Run(tt.name, func(t *testing.T) {
			nodes, err := Parse([]byte(tt.src), lenient)
			got, ok := errors.AsType[*Error](err)
			if !ok || nodes != nil {
				t.Fatalf("got %s, %v; want only an *Error", outline(nodes), err)
			}
			if at := fmt.Sprintf("%d:%d", got.Pos.Line, got.Pos.Column); at != tt.at ||
				!strings.Contains(got.Message, tt.message) || !strings.Contains(got.Fix, tt.fix) {
				t.Errorf("got  %v\nwant %s: %s; %s", got, tt.at, tt.message, tt.fix)
			}
		})
	}
}
