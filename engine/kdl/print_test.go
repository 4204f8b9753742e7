package kdl

import (
	"encoding/json"
	"errors"
	"testing"
	"unicode/utf8"
)

func TestPrint(t *testing.T) {
	const src = `"can" "get" "book" { // dropped
path "/books/{id}"; (t)"a b" max=0x10 (u)true null "true" "" "1st" {}
match "\\d+" "\"x\"" "line\n" "\u{202e}"
describe "Say \"hi\".\n\n  Then stop. \nDone."
}`
	const want = `can get book {
    path "/books/{id}"
    (t)"a b" (u)#true #null "true" "" "1st" max=16 {}
    match #"\d+"# "\"x\"" "line\n" "\u{202e}"
    describe """
        Say "hi".

          Then stop.\s
        Done.
        """
}
`
	if got := string(Print(mustParse(t, src))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// FuzzRoundTrip uses its input twice: as a document, and as text to be printed in every role.
func FuzzRoundTrip(f *testing.F) {
	for _, tt := range documents {
		f.Add(tt.src)
	}
	for _, tt := range mistakes {
		f.Add(tt.src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if utf8.ValidString(src) {
			text := Value{Text: src, Type: &src}
			checkRoundTrip(t, []*Node{{Name: src, Args: []Value{text}, Props: []Property{{Name: src, Value: text}}}})
		}
		nodes, err := Parse([]byte(src), lenient)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Pos.Offset > len(src) || e.Pos.Line < 1 || e.Pos.Column < 1 {
				t.Fatalf("error has no place in the source: %#v", err)
			}
			return
		}
		checkRoundTrip(t, nodes)
		for _, n := range nodes {
			for _, arg := range n.Args {
				if arg.Kind == Number && kdl2.kindOf(arg.Text) != Number && !json.Valid([]byte(arg.Text)) {
					t.Errorf("%s is not a JSON number", arg.Text)
				}
			}
		}
	})
}
