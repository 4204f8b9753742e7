package route_test

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// An argument never leaves its place in the path, and Match undoes Expand.
func FuzzTemplate(f *testing.F) {
	f.Add("/n/{a}/t/{b...}", "x/y?z", "p/q r")
	f.Add("/{a}.{b}/%2F;v=1", "%2e", "é")
	f.Add("/é:{a}{b}{a}/", ".x", `\`)
	f.Add("/%91%A0", "", "")
	f.Fuzz(func(t *testing.T, path, a, b string) {
		template, err := route.Parse(path)
		if err != nil || !strings.HasPrefix(path, "/") || !utf8.ValidString(a) || !utf8.ValidString(b) { // JSON holds no other text.
			return
		}
		value := func(name string) string {
			if name == "a" {
				return a
			}
			return b
		}
		filled, err := template.Expand(value)
		if err != nil {
			return
		}
		parts, _ := route.Split(path)
		want, slashes := "", 0
		for _, part := range parts {
			literal, _ := url.PathUnescape(part.Literal)
			want, slashes = want+literal, slashes+strings.Count(part.Literal, "/")
			if part.Parameter != "" {
				want += value(part.Parameter)
			}
			if part.Spans {
				slashes += strings.Count(value(part.Parameter), "/")
			}
		}
		sent, err := url.Parse("http://h/base" + filled)
		if err != nil {
			t.Fatal(err)
		}
		if resolved := new(url.URL).ResolveReference(sent); resolved.Path != "/base"+want || resolved.RequestURI() != "/base"+filled || strings.Count(filled, "/") != slashes {
			t.Fatalf("%s resolves to %s, want the path %q", filled, resolved, want)
		}
		if values, ok := template.Match(filled); ok {
			if again, _ := template.Expand(func(name string) string { return values[name] }); unescaped(again) != want {
				t.Errorf("%s was read as %q, which give %s", filled, values, again)
			}
		}
		if set, err := route.NewSet([]string{path}); err != nil || !set.Holds(filled) {
			t.Errorf("%s is not taken for its own route: %v", filled, err)
		}
	})
}

func unescaped(path string) string {
	text, _ := url.PathUnescape(path)
	return text
}
