package glob_test

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/glob"
)

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		inner, outer string
		want         bool
	}{
		{"acme-web acme-*-ci", "acme-*", true},
		{"*", "acme-*", false},
		{"a/b", "*", false},
		{"a/*", "*/*", true},
		{"[^a]", "*", false}, // A class takes a slash.
		{"[a-f]*", "[a-c]* [d-f]*", true},
		{"[a-g]*", "[a-c]* [d-f]*", false},
		{"a*", "a a?*", true},
		{"*?", "?*", true},
		{"*??", "??*", false}, // Only the first matches "€".
		{`\*`, "?", true},
		{"*", `\*`, false},
		{"[", "a", true},
		{"a", "a[", false},
		{"", "a", true},
		{"a", "", false},
		{"*a" + strings.Repeat("[ab]", 40), "*a" + strings.Repeat("?", 40) + " b", false}, // Too intricate.
	} {
		if got := glob.Within(strings.Fields(c.inner), strings.Fields(c.outer)); got != c.want {
			t.Errorf("Within(%q, %q) = %t", c.inner, c.outer, got)
		}
	}
}

func TestWithinAgreesWithPathMatch(t *testing.T) {
	texts := []string{""}
	for i := 0; len([]rune(texts[i])) < 4; i++ {
		for _, r := range "abz/€" {
			texts = append(texts, texts[i]+string(r))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	generate := func(pieces []string, longest int) (pattern string) {
		for range random.IntN(longest + 1) {
			pattern += pieces[random.IntN(len(pieces))]
		}
		return pattern
	}
	witness := func(inner string, outer []string) int {
		return slices.IndexFunc(texts, func(text string) bool {
			matches := func(pattern string) bool { ok, _ := path.Match(pattern, text); return ok }
			return matches(inner) && !slices.ContainsFunc(outer, matches)
		})
	}
	plain := []string{"a", "b", "/", "*", "*"}
	all := append([]string{"?", "?", "*", "€", "[^a]", "[^€]", "[a-b]", "[/a]", `\a`, "["}, plain...)
	for range 2000 {
		inner, outer := generate(all, 4), []string{generate(all, 4), generate(all, 4)}
		if glob.Within([]string{inner}, outer) {
			if at := witness(inner, outer); at >= 0 {
				t.Fatalf("%q is not within %q: %q", inner, outer, texts[at])
			}
		}
		inner, outer = generate(plain, 4), []string{generate(plain, 4), generate(plain, 4)}
		if !glob.Within([]string{inner}, outer) && witness(inner, outer) < 0 {
			t.Fatalf("%q is within %q", inner, outer)
		}
	}
}
