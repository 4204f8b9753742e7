package kdl

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// outline spells out a tree without its positions and without the printer under test.
// Strings are in Go's quotes; other values are `<kind text>`.
func outline(nodes []*Node) string {
	annotation := func(name *string) string {
		if name == nil {
			return ""
		}
		return fmt.Sprintf("(%q)", *name)
	}
	value := func(v Value) string {
		if v.Kind == String {
			return annotation(v.Type) + strconv.Quote(v.Text)
		}
		return fmt.Sprintf("%s<%s %s>", annotation(v.Type), v.Kind, v.Text)
	}
	var lines []string
	for _, n := range nodes {
		words := []string{annotation(n.Type) + strconv.Quote(n.Name)}
		for _, arg := range n.Args {
			words = append(words, value(arg))
		}
		for _, prop := range n.Props {
			words = append(words, strconv.Quote(prop.Name)+"="+value(prop.Value))
		}
		if n.HasBlock {
			words = append(words, "{"+outline(n.Children)+"}")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "; ")
}

func mustParse(t *testing.T, src string) []*Node {
	t.Helper()
	nodes, err := Parse([]byte(src), lenient)
	if err != nil {
		t.Fatalf("%.200q: %v", src, err)
	}
	return nodes
}

var lenient = Options{BareBooleans: []string{"required", "raw"}}

// checkRoundTrip requires that printing gives strict KDL 2 with the same data.
func checkRoundTrip(t *testing.T, nodes []*Node) {
	t.Helper()
	printed := Print(nodes)
	again, err := parseAs(kdl2, string(printed), Options{})
	if err != nil {
		t.Fatalf("printed %q: %v", printed, err)
	}
	if got, want := outline(again), outline(nodes); got != want {
		t.Fatalf("printed %q\ngot  %s\nwant %s", printed, got, want)
	}
}
