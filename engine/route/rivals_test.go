package route_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

func mayOverlap(a, b []string) bool {
	switch {
	case len(a) == 0 || len(b) == 0:
		return len(a) == len(b)
	case a[0] == "{x...}" || b[0] == "{x...}":
		return true
	}
	return (a[0] == b[0] || strings.Contains(a[0]+b[0], "{")) && mayOverlap(a[1:], b[1:])
}

func TestNearFindsEveryOverlapWhileRoutesAreAdded(t *testing.T) {
	path := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "{x}", "{x}", "{x}.y", "{x...}"}), 0, 3)
	segments := func(path []string) []route.Segment {
		return route.Segments(strings.Join(path, "/"), func(placeholder string) bool { return placeholder == "{x...}" })
	}
	rapid.Check(t, func(t *rapid.T) {
		var tree route.Tree[int]
		added := rapid.SliceOfN(path, 1, 12).Draw(t, "routes")
		for i := range added {
			tree.Add(segments(added[i]), i)
			sought := path.Draw(t, "sought")
			found := tree.Near(segments(sought))
			for j, other := range added[:i+1] {
				// A search that spans also meets a route that ends where it starts.
				if is := slices.Contains(found, j); is != mayOverlap(sought, other) && (!is || !slices.Contains(sought, "{x...}")) {
					t.Fatalf("%v finds %v: %v", sought, other, is)
				}
			}
		}
	})
}
