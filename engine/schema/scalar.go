package schema

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxDigits bounds a number's length and exponent, since exact arithmetic on
// 1e999999999 would never end. Every float64 fits.
const maxDigits = 400

// TypeName returns a type's name in JSON Schema, or "" for any type.
func TypeName(t beaverv1.Type) string {
	if t == beaverv1.Type_TYPE_UNSPECIFIED {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(t.String(), "TYPE_"))
}

// Number returns the exact value of JSON number text, or nil if it has none or
// is out of range.
func Number(text string) *big.Rat {
	if text == "" || len(text) > maxDigits {
		return nil
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		if exponent, err := strconv.Atoi(text[at+1:]); err != nil || exponent > maxDigits || exponent < -maxDigits {
			return nil
		}
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

// convert returns a value of another kind as the wanted one, or nil if that would be a guess.
func convert(value []byte, wanted beaverv1.Type) []byte {
	kind := rawjson.Kind(value)
	if wanted == beaverv1.Type_TYPE_STRING && (kind == '0' || kind == 't' || kind == 'f') {
		return rawjson.AppendString(nil, value)
	}
	if kind == '"' {
		inner := bytes.TrimSpace([]byte(rawjson.Text(value)))
		if isA(inner, wanted) && rawjson.Check(inner) == nil {
			return inner
		}
	}
	return nil
}

func isA(value []byte, wanted beaverv1.Type) bool {
	switch kind := rawjson.Kind(value); wanted {
	case beaverv1.Type_TYPE_STRING:
		return kind == '"'
	case beaverv1.Type_TYPE_BOOLEAN:
		return kind == 't' || kind == 'f'
	case beaverv1.Type_TYPE_INTEGER, beaverv1.Type_TYPE_NUMBER:
		return kind == '0'
	case beaverv1.Type_TYPE_OBJECT:
		return kind == '{'
	case beaverv1.Type_TYPE_ARRAY:
		return kind == '['
	}
	return true
}

// bound is one rule for a number.
type bound struct {
	limit *big.Rat
	words string
	holds func(number, limit *big.Rat) bool
}

func (v *Validator) number(value []byte, at *place, found *problems) []byte {
	needsRewriting := v.schema.GetType() == beaverv1.Type_TYPE_INTEGER && bytes.ContainsAny(value, ".eE")
	if !needsRewriting && v.bounds == nil {
		return value
	}
	number := Number(string(value))
	switch {
	case number == nil:
		found.add(at, "has more than %d digits", maxDigits)
		return nil
	case needsRewriting && !number.IsInt():
		found.add(at, "must be an integer, not %s", describe(value))
		return nil
	case needsRewriting:
		value = number.Num().Append(nil, 10)
	}
	for _, b := range v.bounds {
		if !b.holds(number, b.limit) {
			found.add(at, "must be %s", b.words)
			return nil
		}
	}
	return value
}

// identity is the same for two spellings of one value.
func identity(value []byte) string {
	var parts []string
	switch rawjson.Kind(value) {
	case '"':
		return strconv.Quote(rawjson.Text(value))
	case '0':
		if number := Number(string(value)); number != nil {
			return number.RatString()
		}
	case '[':
		for element := range rawjson.Elements(value) {
			parts = append(parts, identity(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case '{':
		for name, member := range rawjson.Members(value) {
			parts = append(parts, strconv.Quote(string(name))+":"+identity(member))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	return string(value)
}

func describe(value []byte) string {
	const shortEnough = 40
	switch kind := rawjson.Kind(value); {
	case kind == '{':
		return "an object"
	case kind == '[':
		return "an array"
	case len(value) <= shortEnough:
		return string(value)
	case kind == '"':
		return "a string"
	}
	return "this number"
}

func withArticle(noun string) string {
	if strings.IndexAny(noun, "aeiou") == 0 {
		return "an " + noun
	}
	return "a " + noun
}
