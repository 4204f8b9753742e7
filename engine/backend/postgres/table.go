package postgres

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// table writes a read's result as JSON. Values arrive as the server's own text,
// and never pass through a Go number.
type table struct {
	types   *pgtype.Map
	maxRows uint32

	columns   []column
	json      []byte
	rows      uint32
	truncated bool
}

type column struct {
	key     []byte
	typeOID uint32
}

func (t *table) begin(fields []pgproto3.FieldDescription) {
	t.json = append(make([]byte, 0, 1024), `{"columns":[`...)
	for i, name := range distinctNames(fields) {
		key := rawjson.String(name)
		t.columns = append(t.columns, column{key, fields[i].DataTypeOID})
		t.json = append(rawjson.AppendComma(t.json), key...)
	}
	t.json = append(t.json, `],"rows":[`...)
}

// distinctNames turns a second `id`, as a join gives, into `id_2`.
func distinctNames(fields []pgproto3.FieldDescription) []string {
	names, taken, seen := make([]string, len(fields)), map[string]bool{}, map[string]int{}
	for i, field := range fields {
		names[i] = string(field.Name)
		taken[names[i]] = true
	}
	for i, name := range names {
		if seen[name] == 0 {
			seen[name] = 1
			continue
		}
		for taken[names[i]] {
			seen[name]++
			names[i] = fmt.Sprintf("%s_%d", name, seen[name])
		}
		taken[names[i]] = true
	}
	return names
}

func (t *table) add(values [][]byte) {
	if t.truncated = t.rows == t.maxRows; t.truncated {
		return
	}
	t.rows++
	t.json = append(rawjson.AppendComma(t.json), '{')
	for i, column := range t.columns {
		t.json = append(append(rawjson.AppendComma(t.json), column.key...), ':')
		t.json = t.appendValue(t.json, column.typeOID, values[i])
	}
	t.json = append(t.json, '}')
}

func (t *table) finish() []byte {
	if t.json == nil {
		t.begin(nil)
	}
	return fmt.Appendf(t.json, `],"truncated":%t}`, t.truncated)
}

func (t *table) appendValue(dst []byte, typeOID uint32, text []byte) []byte {
	if text == nil {
		return append(dst, "null"...)
	}
	switch typeOID {
	case pgtype.TextOID, pgtype.VarcharOID:
	case pgtype.BoolOID:
		if string(text) == "t" {
			return append(dst, "true"...)
		}
		return append(dst, "false"...)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		if !bytes.ContainsAny(text, "NI") { // JSON has no NaN and no Infinity.
			return append(dst, text...)
		}
	case pgtype.JSONOID, pgtype.JSONBOID:
		return append(dst, text...)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		text = rfc3339(text)
	case pgtype.ByteaOID:
		if raw, err := hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`))); err == nil && isPlainText(raw) {
			text = raw
		}
	default:
		if array, ok := t.appendArray(dst, typeOID, text); ok {
			return array
		}
	}
	return rawjson.AppendString(dst, text)
}

// isPlainText reports whether bytes can be shown as they are, and not be mistaken for hex.
func isPlainText(raw []byte) bool {
	return utf8.Valid(raw) && bytes.IndexByte(raw, 0) < 0 && !bytes.HasPrefix(raw, []byte(`\x`))
}

var wholeHours = regexp.MustCompile(`[+-]\d\d$`)

// rfc3339 respells "2024-01-02 03:04:05+00". It leaves "infinity" and dates BC alone.
func rfc3339(text []byte) []byte {
	if bytes.Count(text, []byte(" ")) != 1 {
		return text
	}
	text = bytes.Replace(text, []byte(" "), []byte("T"), 1)
	if clock, utc := bytes.CutSuffix(text, []byte("+00")); utc {
		return append(clock, 'Z')
	}
	if wholeHours.Match(text[len(text)-3:]) {
		return append(text, ":00"...)
	}
	return text
}

// appendArray handles the arrays of built-in types. Boxes have a separator of their own.
func (t *table) appendArray(dst []byte, typeOID uint32, text []byte) ([]byte, bool) {
	known, ok := t.types.TypeForOID(typeOID)
	if !ok || typeOID == pgtype.BoxArrayOID {
		return nil, false
	}
	codec, ok := known.Codec.(*pgtype.ArrayCodec)
	var array pgtype.Array[[]byte]
	if !ok || t.types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) != nil {
		return nil, false
	}
	return t.appendDimension(dst, codec.ElementType.OID, array.Elements, array.Dims), true
}

func (t *table) appendDimension(dst []byte, typeOID uint32, elements [][]byte, dimensions []pgtype.ArrayDimension) []byte {
	dst = append(dst, '[')
	for i := 0; len(elements) > 0 && i < int(dimensions[0].Length); i++ {
		if dst = rawjson.AppendComma(dst); len(dimensions) == 1 {
			dst = t.appendValue(dst, typeOID, elements[i])
		} else {
			size := len(elements) / int(dimensions[0].Length)
			dst = t.appendDimension(dst, typeOID, elements[i*size:][:size], dimensions[1:])
		}
	}
	return append(dst, ']')
}
