package schema

import (
	"bytes"
	"math/big"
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

// value returns the value as it will be sent. After a problem it may be nil.
func (v *Validator) value(value []byte, at *place, found *problems) []byte {
	wanted := v.schema.GetType()
	converted := convert(value, wanted)
	if converted == nil {
		found.add(at, "must be %s, not %s", withArticle(TypeName(wanted)), describe(value))
		return nil
	}
	switch wanted {
	case beaverv1.Type_TYPE_INTEGER, beaverv1.Type_TYPE_NUMBER:
		converted = v.number(converted, at, found)
	case beaverv1.Type_TYPE_ARRAY:
		converted = v.array(converted, at, found)
	case beaverv1.Type_TYPE_OBJECT:
		converted = v.object(converted, at, found)
	}
	if v.enum != nil && converted != nil && !v.enum[identity(converted)] {
		found.add(at, "must be one of %s", strings.Join(v.schema.GetEnumJson(), ", "))
	}
	return converted
}

// convert returns the value as the wanted kind of JSON, or nil if it is not one.
func convert(value []byte, wanted beaverv1.Type) []byte {
	kind := rawjson.Kind(value)
	if wanted == beaverv1.Type_TYPE_STRING && (kind == '0' || kind == 't' || kind == 'f') {
		return rawjson.AppendString(nil, value)
	}
	if isA(value, wanted) {
		return value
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

func (v *Validator) number(value []byte, at *place, found *problems) []byte {
	needsRewriting := v.schema.GetType() == beaverv1.Type_TYPE_INTEGER && bytes.ContainsAny(value, ".eE")
	if !needsRewriting && v.minimum == nil && v.maximum == nil {
		return value
	}
	number := Number(string(value))
	switch {
	case number == nil:
		found.add(at, "has more than %d digits", maxDigits)
	case needsRewriting && !number.IsInt():
		found.add(at, "must be an integer, not %s", describe(value))
	case v.minimum != nil && number.Cmp(v.minimum) < 0:
		found.add(at, "must be at least %s", v.schema.GetMinimum())
	case v.maximum != nil && number.Cmp(v.maximum) > 0:
		found.add(at, "must be at most %s", v.schema.GetMaximum())
	case needsRewriting:
		return number.Num().Append(nil, 10)
	default:
		return value
	}
	return nil
}

// identity is the same for two spellings of one scalar.
func identity(value []byte) string {
	switch rawjson.Kind(value) {
	case '"':
		return `"` + rawjson.Text(value)
	case '0':
		if number := Number(string(value)); number != nil {
			return number.RatString()
		}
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
