package rawjson

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/goccy/go-json/jsontext"
)

// OneLine returns the value without line breaks, which would end an event or a
// line of stdio. Its tokens stay as they are, and so does a value that is not valid.
func OneLine(value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return value
	}
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(value)), value, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		return value
	}
	return compact
}

// IsValid reports whether most JSON readers would take the value.
func IsValid(value []byte) bool { return jsontext.Value(value).IsValid(Lenient...) }

// Mend replaces bad bytes and halves of surrogate pairs, if nothing else is wrong with the value.
func Mend(value []byte) ([]byte, bool) {
	mended, err := jsontext.AppendFormat(nil, value, Lenient...)
	return mended, err == nil
}

// Canonical is the same for two spellings of a value, whatever their key order and
// escapes. Numbers keep their digits.
func Canonical(value []byte) []byte {
	canonical, _ := jsontext.AppendFormat(nil, value, append(Lenient[:2:2], jsontext.ReorderRawObjects(true))...)
	return canonical
}

// Readable indents a value for a person who must approve it. Characters that cannot
// be seen are spelled out, so that what is read is what will be sent.
func Readable(value []byte) string {
	indented, _ := jsontext.AppendFormat(nil, value, append(Lenient[:2:2], jsontext.WithIndent("  "))...)
	var text strings.Builder
	for _, r := range string(indented) {
		if r == '\n' || strconv.IsPrint(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
