package shape

import (
	"slices"
	"strings"
)

// EvadedByRenaming returns a redaction that names the key, and has no twin among the
// patterns for its new name. It returns "" if there is none.
func EvadedByRenaming(patterns []string, key, renamed string) string {
	all := make([][]string, len(patterns))
	for i, text := range patterns {
		all[i] = foldedKeys(text)
	}
	for i, keys := range all {
		for at := range keys {
			if keys[at] != strings.ToLower(key) {
				continue
			}
			twin := slices.Replace(slices.Clone(keys), at, at+1, strings.ToLower(renamed))
			if !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, twin) }) {
				return patterns[i]
			}
		}
	}
	return ""
}

func foldedKeys(text string) (keys []string) {
	first, anywhere, _ := parsePattern(text) // CheckRedaction reports a bad one.
	if anywhere {
		keys = append(keys, "*.")
	}
	for p := first; p != nil; p = p.next {
		keys = append(keys, strings.ToLower(string(p.key)))
	}
	return keys
}
