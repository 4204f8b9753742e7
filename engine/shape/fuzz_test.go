package shape

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// node is JSON as encoding/json reads it, with the order and the repeats of its keys.
// Its methods are the rules at their plainest, for the one-pass ones to agree with.
type node struct {
	token json.Token
	keys  []string
	items []node
}

const object, array = json.Delim('{'), json.Delim('[')

func decode(text []byte) node {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	var next func() node
	next = func() (n node) {
		if n.token, _ = d.Token(); n.token != object && n.token != array {
			return n
		}
		for d.More() {
			if n.token == object {
				key, _ := d.Token()
				n.keys = append(n.keys, key.(string))
			}
			n.items = append(n.items, next())
		}
		_, _ = d.Token()
		return n
	}
	return next()
}

// hide replaces what the pattern leads to. Unless it has begun, it does not look through a list.
func (n node) hide(p *pattern, begun bool) {
	for i, item := range n.items {
		switch matches := p.any || n.token == array && i == p.index || n.token == object && strings.EqualFold(n.keys[i], string(p.key)); {
		case matches && p.next == nil:
			n.items[i] = node{token: "[REDACTED]"}
		case matches:
			item.hide(p.next, true)
		case n.token == array && p.index < 0 && begun:
			item.hide(p, true)
		}
	}
}

func (n node) hideAnywhere(p *pattern) {
	n.hide(p, false)
	for _, item := range n.items {
		item.hideAnywhere(p)
	}
}

func (n node) pick(s *selection, path []step) (picked node, found bool) {
	switch {
	case len(path) == 0 && s.fields != nil:
		picked.token = object
		for _, f := range s.fields {
			if value, found := n.pick(f.selection, f.path); found && (len(f.path) > 0 || n.token != object) {
				picked.keys, picked.items = append(picked.keys, string(f.key)), append(picked.items, value)
			}
		}
		return picked, true
	case len(path) == 0 && s.each == nil:
		return n, true
	case len(path) == 0 && n.token == array:
		picked.token = array
		for _, item := range n.items {
			if value, found := item.pick(s.each, s.each.path); found {
				picked.items = append(picked.items, value)
			}
		}
		return picked, true
	case len(path) == 0:
		return node{}, false
	case n.token == array && len(path) == 1 && path[0].key == "length" && s.each == nil:
		return node{token: json.Number(strconv.Itoa(len(n.items)))}, true
	}
	for i, item := range n.items {
		if n.token == array && i == path[0].index || n.token == object && n.keys[i] == path[0].key {
			if picked, found = item.pick(s, path[1:]); found {
				break
			}
		}
	}
	return picked, found
}

// startsLike reports whether n is whole, but for the ends of some of its outer arrays.
func (n node) startsLike(whole node, most int) bool {
	switch {
	case n.token != whole.token || !slices.Equal(n.keys, whole.keys):
		return false
	case n.token == array:
		return len(n.items) <= min(most, len(whole.items)) &&
			slices.EqualFunc(n.items, whole.items[:len(n.items)], func(a, b node) bool { return reflect.DeepEqual(a, b) })
	}
	return slices.EqualFunc(n.items, whole.items, func(a, b node) bool { return a.startsLike(b, most) })
}

func shapeWith(t *testing.T, rules *beaverv1.Shaping, body []byte) *call.Result {
	t.Helper()
	shaper, err := Compile(&beaverv1.Tool{Shaping: rules})
	if err != nil {
		t.Skip()
	}
	result, err := shaper.Result(t.Context(), new(call.Call), &call.Reply{Body: bytes.Clone(body), ContentType: "application/json"})
	if err != nil {
		t.Fatal(err)
	}
	if sent := append(result.AppendMembers([]byte("{"), nil, nil), '}'); !json.Valid(sent) || !utf8.Valid(sent) || bytes.ContainsAny(sent, "\r\n") {
		t.Fatalf("%q is not JSON on one line", sent)
	}
	return result
}

func FuzzRules(f *testing.F) {
	const staff = `{"n":1e400,"rows":[{"id":9007199254740993,"Pin":"\"}","to":{"pin":[1],"a":2}} , {"p\u0069n":{},"id":1,"id":2},[]]}`
	f.Add([]byte(staff), "*.pin", "rows[].{to.a, id, Pin}", uint8(1), uint16(90))
	f.Add([]byte(staff), `rows[*]["to"].0`, "rows.length;n;rows[0].to", uint8(0), uint16(0))
	f.Add([]byte("[\n[1, 2], {\"a\": [3]}]"), "1.a", "[][]", uint8(2), uint16(4))
	f.Add([]byte("{\"pin\":\"\xff\\ud800\"} x"), "pin", "", uint8(0), uint16(3))
	f.Fuzz(func(t *testing.T, body []byte, hidden, selected string, maxItems uint8, maxBytes uint16) {
		if !utf8.ValidString(hidden + selected) { // Protobuf holds no such string.
			return
		}
		rules := &beaverv1.Shaping{Redactions: strings.Fields(hidden)[:min(1, len(strings.Fields(hidden)))], Selections: strings.FieldsFunc(selected, func(r rune) bool { return r == ';' })}
		got := shapeWith(t, rules, body).Structured[1]
		rules.Limit = &beaverv1.Limit{MaxItems: uint32(maxItems), MaxBytes: uint32(maxBytes)}
		limited := shapeWith(t, rules, body).Structured[1]
		for presentation := range beaverv1.Presentation_name {
			rules.Presentation = beaverv1.Presentation(presentation)
			shapeWith(t, rules, body)
		}
		if !json.Valid(body) {
			return
		}

		want := decode(body)
		for _, text := range rules.GetRedactions() {
			if first, anywhere, _ := parsePattern(text); anywhere {
				want.hideAnywhere(first)
			} else {
				want.hide(first, true)
			}
		}
		if s, _ := compileSelection(rules.GetSelections()); s != nil {
			want, _ = want.pick(s, s.path)
		}
		if !reflect.DeepEqual(decode(got), want) {
			t.Fatalf("got  %s\nwant %v", got, want)
		}
		if want.items == nil || string(limited) == "null" {
			return
		}
		most := len(body)
		if maxItems > 0 {
			most = int(maxItems)
		}
		if !decode(limited).startsLike(want, most) || maxBytes > 0 && len(limited) > int(maxBytes) {
			t.Errorf("%s was cut to %s", got, limited)
		}
	})
}

// Renaming moves values and makes no key appear twice.
func FuzzRenames(f *testing.F) {
	f.Add([]byte(`{"a":1,"b":[{"b":2,"\u0061":3},4],"c":{"a":5}}`), "a", "b")
	f.Fuzz(func(t *testing.T, body []byte, from, to string) {
		if !json.Valid(body) || !utf8.ValidString(from) || !utf8.ValidString(to) {
			return
		}
		var rename func(n node, root, inArray bool) node
		rename = func(n node, root, inArray bool) node {
			out := node{token: n.token}
			for i, item := range n.items {
				if !inArray && (n.token == object || item.token == object) {
					item = rename(item, false, n.token == array)
				}
				if n.token == object {
					key := n.keys[i]
					if renames := root || inArray; renames && key == from {
						key = to
					} else if renames && key == to && slices.Contains(n.keys, from) {
						continue
					}
					out.keys = append(out.keys, key)
				}
				out.items = append(out.items, item)
			}
			return out
		}
		got := shapeWith(t, &beaverv1.Shaping{Renames: []*beaverv1.Rename{{From: from, To: to}}}, body).Structured[1]
		if want := rename(decode(body), true, false); !reflect.DeepEqual(decode(got), want) {
			t.Errorf("got  %s\nwant %v", got, want)
		}
	})
}
