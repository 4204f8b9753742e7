package rawjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

// The text is repeated to span several pieces, and shifted so that they end at each of its bytes.
func FuzzSpill(f *testing.F) {
	for shift := range uint8(8) {
		f.Add("🦫\"é", shift)
		f.Add("\x80\x80\x80\x80\x80\xf0\x9f", shift)
	}
	f.Fuzz(func(t *testing.T, unit string, shift uint8) {
		text := []byte(strings.Repeat("a", int(shift)) + strings.Repeat(unit, 3*spillPiece/max(len(unit), 1)))
		encode := func(s Spill) []byte {
			return AppendComma(s.Append(append(s.AppendEscaped([]byte(`["`), text), `",`...), String(string(text))))
		}
		var sent []byte
		rest := encode(func(part []byte) { sent = append(sent, part...) })
		if !bytes.Equal(append(sent, rest...), encode(nil)) || len(rest) > SpillRoom {
			t.Errorf("%d bytes were sent and %d held, which are not the %d of the whole", len(sent), len(rest), len(encode(nil)))
		}
	})
}

func FuzzReading(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\u00e9"}] , "\"":null}`, `[ 1e400, "\ud800", [] ]`, `{"a":1,"\u0061":2}`, "[1,\n2]", `{"a":`, `1 2`, " {\"a\":1} ", " [1]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		if valid := json.Valid(value); IsValid(value) != valid || !valid && Check(value) == nil {
			t.Fatalf("encoding/json says %v, IsValid %v and Check %v", valid, IsValid(value), Check(value))
		}
		if Check(value) != nil {
			// Whatever they make of it, they must come to an end.
			_, _ = Text(Member(value, "a")), slices.Collect(Each(value))
			return
		}
		same := func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) }
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		if Kind(value) == '{' && json.Unmarshal(value, &members) == nil {
			got := map[string][]byte{}
			for name, member := range Members(value) {
				got[string(name)] = member
			}
			if !maps.EqualFunc(got, members, same) {
				t.Errorf("its members are %q", got)
			}
		}
		if Kind(value) == '[' && json.Unmarshal(value, &elements) == nil && !slices.EqualFunc(slices.Collect(Elements(value)), elements, same) {
			t.Errorf("its elements are %q", slices.Collect(Elements(value)))
		}
		if line := OneLine(value); bytes.ContainsAny(line, "\r\n") || !bytes.Equal(Canonical(line), Canonical(value)) {
			t.Errorf("on one line it is %q", line)
		}
	})
}
