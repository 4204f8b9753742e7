package proxy

import (
	"regexp"
	"slices"
	"strings"
)

var (
	writingWords = strings.Fields("add apply cancel create delete disable drop edit enable grant import insert patch " +
		"publish purge put remove rename reset revoke send set update upsert write")
	humps = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
)

// SoundsLikeAWrite guesses from a tool's name that it changes something.
func SoundsLikeAWrite(name string) bool {
	spaced := strings.ToLower(humps.ReplaceAllString(name, "$1$3 $2$4"))
	words := strings.FieldsFunc(spaced, func(r rune) bool { return strings.ContainsRune("_-./ ", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(writingWords, word) })
}
