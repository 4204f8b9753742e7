package kdl

import (
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/corpustest"
)

// contradictions are the cases that go against their version's specification, each with the
// outline that the specification gives, or "" where it refuses the input.
var contradictions = map[string]string{
	// A line continuation is node-space, which KDL 1 allows only within a node.
	"v1/escline_comment_node": "",
	// A fraction is an `integer`, and that may hold underscores.
	"v1/underscore_in_fraction": `"node" <number 1.02>`,
	// `/` is a non-identifier character.
	"v1/unusual_chars_in_bare_id": "",
	// The input is sound, but the expected file has that `/` in a bare identifier.
	"v1/unusual_bare_id_chars_in_quoted_id": `"foo123~!@#$%^&*.:'|/?+" "weeee"`,
}

// TestCorpus runs the KDL project's own cases, each under its version alone.
func TestCorpus(t *testing.T) {
	root := corpustest.Dir(t, "kdl")
	for _, v := range []version{kdl1, kdl2} {
		set := fmt.Sprintf("v%d", v)
		cases, err := os.ReadDir(filepath.Join(root, set, "input"))
		if err != nil || len(cases) == 0 {
			t.Fatalf("no cases in %s: %v", set, err)
		}
		for _, c := range cases {
			name := set + "/" + strings.TrimSuffix(c.Name(), ".kdl")
			t.Run(name, func(t *testing.T) {
				input, err := os.ReadFile(filepath.Join(root, set, "input", c.Name()))
				if err != nil {
					t.Fatal(err)
				}
				got, parseErr := parseAs(v, string(input), Options{})
				checkRoundTrip(t, got)
				if want, ok := contradictions[name]; ok {
					if outline(got) != want || (parseErr != nil) != (want == "") {
						t.Errorf("got %s, %v; want %q", outline(got), parseErr, want)
					}
					return
				}

				expected, err := os.ReadFile(filepath.Join(root, set, "expected_kdl", c.Name()))
				if errors.Is(err, fs.ErrNotExist) {
					if parseErr == nil {
						t.Errorf("%q must be refused, but gave %s", input, outline(got))
					}
					return
				}
				want, wantErr := parseAs(v, string(expected), Options{})
				if err := errors.Join(err, parseErr, wantErr); err != nil {
					t.Fatalf("%q: %v", input, err)
				}
				if got, want := outline(normalize(got)), outline(normalize(want)); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		}
	}
}

// normalize removes what KDL's data model ignores: the order of properties and all but the
// last of a name, empty blocks, and the spelling of numbers.
func normalize(nodes []*Node) []*Node {
	exact := func(v *Value) {
		if n, ok := new(big.Rat).SetString(v.Text); ok && v.Kind == Number {
			v.Text = n.String()
		}
	}
	for _, n := range nodes {
		slices.Reverse(n.Props)
		slices.SortStableFunc(n.Props, func(a, b Property) int { return strings.Compare(a.Name, b.Name) })
		n.Props = slices.CompactFunc(n.Props, func(a, b Property) bool { return a.Name == b.Name })
		for i := range n.Args {
			exact(&n.Args[i])
		}
		for i := range n.Props {
			exact(&n.Props[i].Value)
		}
		n.HasBlock = len(normalize(n.Children)) > 0
	}
	return nodes
}
