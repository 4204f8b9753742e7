// Package rawjson works on JSON as bytes, so that no digit, key order or escape
// is lost to a trip through Go values.
//
// Except for Check, its functions expect a valid value with no space around it.
package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/goccy/go-json/jsontext"
)

// MaxDepth is how deeply a caller's JSON, or a policy in any format, may nest. It guards
// the stack, so it is one for the whole process, and may be set only as that starts.
var MaxDepth = 128

// Kind returns the value's first byte, or '0' for any number and 0 for no value.
func Kind(value []byte) jsontext.Kind { return jsontext.Value(value).Kind() }

// AppendString appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString[Text ~[]byte | ~string](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // The only error reports that replacement.
	return dst
}

// EscapedRoom is the spare capacity with which escaping size bytes of JSON seldom has
// to grow a buffer. The escaper works in segments, and wants room for the worst case of each.
func EscapedRoom(size int) int {
	const segment, worst = 1024, 6
	return size + size/3 + worst*min(size, segment)
}

// AppendName starts the next member of the object that dst has opened.
func AppendName[Text ~[]byte | ~string](dst []byte, name Text) []byte {
	return append(AppendString(AppendComma(dst), name), ':')
}

// AppendComma starts the next entry of the object or array that dst has opened.
func AppendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last != '{' && last != '[' {
		return append(dst, ',')
	}
	return dst
}

// String returns text as a JSON string.
func String(text string) []byte { return AppendString(nil, text) }

// Text returns what a string holds, or the JSON itself for any other value.
func Text(value []byte) string { return string(unquote(value)) }

func unquote(value []byte) []byte {
	switch {
	case Kind(value) != '"' || len(value) < len(`""`):
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // The only error reports a replaced half of a surrogate pair.
	return text
}

// Members yields an object's names, unquoted, with their values.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for name, at := next(object, SkipFiller(object, 0)+1); len(name) >= len(`""`); name, at = next(object, at) {
			var value []byte
			if value, at = next(object, at); value == nil || !yield(unquote(name), value) {
				return
			}
		}
	}
}

// Elements yields an array's values.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func(value []byte) bool) {
		for value, at := next(array, SkipFiller(array, 0)+1); value != nil && yield(value); {
			value, at = next(array, at)
		}
	}
}

// Each yields an array's elements, or any other value once, or nothing for nil.
func Each(value []byte) iter.Seq[[]byte] {
	if Kind(value) == '[' {
		return Elements(value)
	}
	return func(yield func([]byte) bool) {
		if value != nil {
			yield(value)
		}
	}
}

// Member returns an object's value for name. It returns nil when there is none,
// or when value is not an object.
func Member(value []byte, name string) []byte {
	if Kind(value) != '{' {
		return nil
	}
	for key, member := range Members(value) {
		if string(key) == name {
			return member
		}
	}
	return nil
}

// IsEmpty reports whether the value is null, blank text, [] or {}.
func IsEmpty(value []byte) bool {
	switch Kind(value) {
	case 'n':
		return true
	case '"':
		return strings.TrimSpace(Text(value)) == ""
	case '[', '{':
		return len(bytes.TrimSpace(value[1:len(value)-1])) == 0
	}
	return false
}

// Check accepts exactly one value that every JSON reader would understand alike:
// valid UTF-8, no key given twice, and no nesting past MaxDepth.
func Check(input []byte) error {
	if len(input) > MaxDepth {
		if _, depth := skipContainer(input, 0); depth > MaxDepth {
			return fmt.Errorf("nested more than %d levels deep", MaxDepth)
		}
	}
	if jsontext.Value(input).IsValid() {
		return nil
	}
	r := NewReader(input)
	defer r.Close()
	if _, err := r.ReadValue(); err != nil {
		return explain(err)
	}
	return r.End()
}

func explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("there is no JSON value")
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %.100q is given twice", syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("%w at byte %d", syntax.Err, syntax.ByteOffset)
}
