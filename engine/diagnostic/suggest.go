package diagnostic

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxComparedName = 100
	maxListed       = 24
)

// Suggest returns a likely fix for a name that is not one of the known ones: the
// nearest of them, or else a list.
func Suggest(name string, known []string) string {
	nearest, best := "", max(len(name)/3, 1)+1
	for _, candidate := range known {
		if len(name) > maxComparedName || len(candidate) > maxComparedName {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance <= best {
			nearest, best = candidate, distance-1
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean `%s`?", nearest)
	case len(known) == 0:
		return "remove it"
	case len(known) > maxListed:
		return "use one such as `" + strings.Join(known[:maxListed], "`, `") + "`"
	}
	return "use one of `" + strings.Join(known, "`, `") + "`"
}

// Suggest is the function of that name, but spares the search for a fault that will only be counted.
func (l *List) Suggest(name string, known []string) string {
	if l.Full() {
		return ""
	}
	return Suggest(name, known)
}

// SuggestKey is Suggest for the keys of a map, in which things are declared.
func SuggestKey[V any](l *List, name string, known map[string]V) string {
	if l.Full() || len(known) == 0 {
		return "declare it"
	}
	return Suggest(name, slices.Sorted(maps.Keys(known)))
}
