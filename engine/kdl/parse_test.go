package kdl

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var documents = []struct{ name, src, want string }{
	{"empty", "", ""},
	{"words", "can get book", `"can" "get" "book"`},
	{"blocks", "a { b; c { d } }\ne {}", `"a" {"b"; "c" {"d"}}; "e" {}`},
	{"repeated properties", "a y=1 x = 2 z y=3", `"a" "z" "y"=<number 1> "x"=<number 2> "y"=<number 3>`},
	{"keywords", "a #true #false #null #inf #-inf #nan",
		`"a" <boolean true> <boolean false> <null null> <number inf> <number -inf> <number nan>`},
	{"annotations", `(t)a ( "" ) b k=(u8)1`, `("t")"a" ("")"b" "k"=("u8")<number 1>`},
	{"comments", "// x\na /* y /* z */\n */ b \\ // w\n c // v", `"a" "b" "c"`},
	{"slashdash", "/- a { b }\nc /- d /- k=1 e /-{ f }", `"c" "e"`},
	{"escapes", `a "\"\\\b\f\n\r\t\s\u{1F9AB}\   !"`, `"a" "\"\\\b\f\n\r\t 🦫!"`},
	{"raw string", `a ##"\n"#"##`, `"a" "\\n\"#"`},
	{"multi-line", "a \"\"\"\n  one \\\n two\n\n   \"3\"\\r\n  \\s\n  \"\"\"", `"a" "one two\n\n \"3\"\r\n "`},
	{"raw multi-line", "a #\"\"\"\n\t\\n\"\"\"\n\tb\n\t\"\"\"#", `"a" "\\n\"\"\"\nb"`},
	{"typographic quotes in text", `a "“b”" it’s`, `"a" "“b”" "it’s"`},
	{"bare booleans", "field x required=true raw=false y=#true",
		`"field" "x" "required"=<boolean true> "raw"=<boolean false> "y"=<boolean true>`},
	{"quoted boolean", `field required="true"`, `"field" "required"="true"`},

	{"KDL 1 keywords", "a true k=null { inf false; }", `"a" <boolean true> "k"=<null null> {"inf" <boolean false>}`},
	{"KDL 1 strings", `a r"\n" r#"""# "\/"`, `"a" "\\n" "\"" "/"`},
	{"KDL 1 multi-line", "a \"b\n c\" r\"d\ne\"", `"a" "b\n c" "d\ne"`},
	{"KDL 1 marker", "/- kdl-version 1\na true", `"a" <boolean true>`},
	{"KDL 2 marker", "/- kdl-version 2\na b", `"a" "b"`},
	{"late marker", "a true\n/- kdl-version 2\n", `"a" <boolean true>`},
}

func TestParse(t *testing.T) {
	for _, tt := range documents {
		t.Run(tt.name, func(t *testing.T) {
			crlf := strings.ReplaceAll(tt.src, "\n", "\r\n")
			for _, src := range []string{tt.src, tt.src + "\n", crlf, "\uFEFF" + tt.src, "\uFEFF" + crlf} {
				if got := outline(mustParse(t, src)); got != tt.want {
					t.Errorf("%q\ngot  %s\nwant %s", src, got, tt.want)
				}
			}
		})
	}
}

func TestNumbersAreExactJSON(t *testing.T) {
	longest := strings.Repeat("9", maxNumberLength)
	for src, want := range map[string]string{
		"0": "0", "+007": "7", "-0_1_000_": "-1000", "00.50": "0.50", "1_0.0_1E+0_7": "10.01e7", "1e-00": "1e-0",
		"0xfF": "255", "-0o17": "-15", "+0b1_0": "2", "0x0_": "0", "1e9999": "1e9999",
		"9007199254740993": "9007199254740993", "0x1_0000_0000_0000_0001": "18446744073709551617", longest: longest,
	} {
		if got := mustParse(t, "n "+src)[0].Args[0]; got.Kind != Number || got.Text != want {
			t.Errorf("%s gave the %s %s, want %s", src, got.Kind, got.Text, want)
		}
	}
}

func TestPositions(t *testing.T) {
	const clean = "é \"ü\" {\n\t(t)b k = (u)0x1F \"\"\"\n x\n \"\"\" #null\n}\n/* \n */ c"
	want := []string{
		"1:1 é", `1:3 "ü"`, "2:5 b", "2:19 \"\"\"\n x\n \"\"\"", "4:6 #null", "2:7 k", "2:14 0x1F", "7:5 c",
	}
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		for _, mark := range []string{"", "\uFEFF"} {
			src := mark + strings.ReplaceAll(clean, "\n", newline)
			var got []string
			note := func(pos Position, end int) {
				span := strings.ReplaceAll(src[pos.Offset:end], newline, "\n")
				got = append(got, fmt.Sprintf("%d:%d %s", pos.Line, pos.Column, span))
			}
			nodes := mustParse(t, src)
			for _, n := range []*Node{nodes[0], nodes[0].Children[0], nodes[1]} {
				note(n.Pos, n.Pos.Offset+len(n.Name))
				for _, arg := range n.Args {
					note(arg.Pos, arg.End)
				}
				for _, prop := range n.Props {
					note(prop.Pos, prop.Pos.Offset+len(prop.Name))
					note(prop.Value.Pos, prop.Value.End)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q\ngot  %q\nwant %q", src, got, want)
			}
		}
	}
}

func TestNesting(t *testing.T) {
	mustParse(t, strings.Repeat(strings.Repeat("a {", 128)+strings.Repeat("}", 128)+"\n", 2))
	const comments = 1 << 20
	if got := outline(mustParse(t, strings.Repeat("/* ", comments)+strings.Repeat("*/ ", comments)+"a")); got != `"a"` {
		t.Errorf("after nested comments: got %s", got)
	}
}

// BenchmarkParse shows linear growth: for each shape, MB/s holds steady as the size grows.
func BenchmarkParse(b *testing.B) {
	for _, shape := range []struct{ name, head, unit, tail string }{
		{"guardfile", "", "can list loan {\n  path \"/loans/{id}\"\n  query { field \"limit\" maximum=50 required=#true }\n}\n", ""},
		{"one-line", "a", ` é k="v"`, ""},
		{"escapes", `a "`, `text\n\u{e9}`, `"`},
		{"multi-line", "a \"\"\"\n", "  some text\n", `  """`},
		{"near-closers", `a ####"`, `x"###`, `"####`},
		{"long-hex", "a", " 0x" + strings.Repeat("f", 800), ""},
		{"late-fallback", "", "a \"b\" 1\n", "c true"},
	} {
		for _, size := range []int{16 << 10, 256 << 10, 4 << 20} {
			src := []byte(shape.head + strings.Repeat(shape.unit, size/len(shape.unit)) + shape.tail)
			b.Run(fmt.Sprintf("%s/%dKB", shape.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(src)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Parse(src, Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestSpacesMayTrailTheOpeningQuotes(t *testing.T) {
	nodes, err := Parse([]byte("a \"\"\" \t\n  text\n  \"\"\""), Options{})
	if err != nil || nodes[0].Args[0].Text != "text" {
		t.Errorf("got %v, %v", nodes, err)
	}
}
