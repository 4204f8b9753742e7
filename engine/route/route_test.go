package route_test

import (
	"errors"
	"flag"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func expand(t rapid.TB, path, value string) (*route.Template, string, error) {
	template, err := route.Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	filled, err := template.Expand(func(string) string { return value })
	return template, filled, err
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ path, value, want string }{
		{"/n/{v}/t", "a/b", "/n/a%2Fb/t"},
		{"/n/{v}", "1?sudo=root#", "/n/1%3Fsudo%3Droot%23"},
		{"/n/{v}", "50%", "/n/50%25"},
		{"/n/{v}", "c++ é", "/n/c++%20%C3%A9"},
		{"/n/{v}", "a:undelete", "/n/a%3Aundelete"},
		{"/n/{v}", "...", "/n/..."},
		{"/n/{v...}", "a b/c.d", "/n/a%20b/c.d"},
		{"/é:x/{v}.json/{v}/", "1", "/%C3%A9:x/1.json/1/"},
	} {
		if _, got, err := expand(t, c.path, c.value); got != c.want {
			t.Errorf("%s with %q: got %s, %v; want %s", c.path, c.value, got, err, c.want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for path, values := range map[string][]string{
		"/n/{v}":      {"", ".", "..", "../x", "a%2F..%2Fb", "%252e%252e", `a\..\b`, "..;x", "%zz/%2e%2e", "a\nb", "a\x00"},
		"/n/{v...}":   {"/a", "a/", "a//b", "a/../b"},
		"/n/{v}..{v}": {"/"},
	} {
		for _, value := range values {
			if _, got, err := expand(t, path, value); err == nil {
				t.Errorf("%s with %q gave %s", path, value, got)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, path := range []string{"/{", "/}", "/{}", "/{a b}", "/{a/b}", "/a?b", "/a#b", "/50%", "/%2{v}", "/a/../b", "/{v}/%2e%2e"} {
		if _, err := route.Parse(path); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestValueStaysInItsSegment(t *testing.T) {
	pieces := rapid.SampledFrom([]string{".", "/", `\`, "%", "2e", "2F", "25", ";", "?", "#", "a", "é", " ", "+"})
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "")
		template, filled, err := expand(t, "/n/{v}/t", value)
		if err != nil {
			return
		}
		resolved, err := (&url.URL{Scheme: "http", Host: "h"}).Parse(filled)
		if err != nil || resolved.Path != "/n/"+value+"/t" || strings.Count(filled, "/") != 3 {
			t.Fatalf("%q gave %s, which resolves to %v: %v", value, filled, resolved, err)
		}
		if values, _ := template.Match(filled); values["v"] != value {
			t.Fatalf("%q came back as %q", value, values)
		}
	})
}

func TestSet(t *testing.T) {
	set, err := route.NewSet([]string{"/a/{x}/search", "/b/{x...}/é:run/"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"/a/1/search": true, "/a/1/SEARCH/": true, "/a/1%2F2/search": true, "/a/1%2Fsearch": true, "/a/1/search%3Bx": true, "/a/1/search;x=1": true,
		"/b/1/2/%C3%A9%3Arun": true, "/a/1/searches": false, "/a/1/2/search": false, "/c/a/1/search": false,
	} {
		if set.Holds(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
