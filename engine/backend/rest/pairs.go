package rest

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// pair is a name and a value, both as they go on the wire.
type pair struct{ name, value string }

type pairs []pair

func (all pairs) join(separator string) string {
	var text strings.Builder
	for i, p := range all {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(p.name)
		text.WriteByte('=')
		text.WriteString(p.value)
	}
	return text.String()
}

// named is a query parameter, a header or a cookie.
type named interface {
	GetName() string
	GetValue() *beaverv1.Expression
	GetStyle() *beaverv1.Style
}

// spread returns the parameters that are present, escaped.
func spread[P named](parameters []P, arguments call.Arguments, escaper func(*beaverv1.Style) func(string) string) (pairs, error) {
	if len(parameters) == 0 {
		return nil, nil
	}
	w := pairWriter{taken: func(name string) bool {
		return slices.ContainsFunc(parameters, func(p P) bool { return sameField(p.GetName(), name) })
	}}
	evaluate := arguments.Evaluator()
	for _, p := range parameters {
		if err := w.write(p.GetName(), evaluate(p.GetValue()), p.GetStyle(), escaper(p.GetStyle())); err != nil {
			return nil, blame(argumentOf(p), err)
		}
	}
	return w.pairs, nil
}

// sameField reports whether some upstream would read key as the field, or as part of it.
func sameField(field, key string) bool {
	field, _, _ = strings.Cut(field, "[")
	return strings.EqualFold(field, key)
}

func queryEscaper(style *beaverv1.Style) func(string) string {
	if style.GetKeepReserved() {
		return func(text string) string { return route.Escape(text, ":/?@!$'()*,[]") }
	}
	return url.QueryEscape
}

func cookieEscaper(*beaverv1.Style) func(string) string {
	return func(text string) string { return route.Escape(text, "!#$&'()*+/:<>?@[]^`{|}") }
}

// pairWriter lays values out as names and values.
type pairWriter struct {
	pairs pairs
	// taken reports whether a name belongs to a declared field.
	taken func(name string) bool
}

func (w *pairWriter) write(name string, value []byte, style *beaverv1.Style, escape func(string) string) (err error) {
	switch layout := style.GetLayout(); {
	case isAbsent(value):
	case layout == beaverv1.Layout_LAYOUT_BRACKETS:
		err = w.bracketed(name, value, escape)
	case layout != beaverv1.Layout_LAYOUT_UNSPECIFIED:
		var items []string
		separator := separatorOf(style)
		if items, err = itemsOf(value, style, separator, infallible(escape)); items != nil {
			w.pairs = append(w.pairs, pair{escape(name), strings.Join(items, escapeSeparator(separator, escape))})
		}
	case rawjson.Kind(value) == '{':
		err = w.members(value, escape)
	default:
		w.repeated(name, value, escape)
	}
	if err != nil {
		return fmt.Errorf("%q %w", name, err)
	}
	return nil
}

// escapeSeparator leaves a comma as it is, and writes a space as %20, since that
// is how upstreams that split before they decode expect them.
func escapeSeparator(separator string, escape func(string) string) string {
	if escape(separator) == separator {
		return separator
	}
	return route.Escape(separator, ",")
}

func (w *pairWriter) repeated(name string, value []byte, escape func(string) string) {
	for element := range rawjson.Each(value) {
		if !isAbsent(element) {
			w.pairs = append(w.pairs, pair{escape(name), escape(rawjson.Text(element))})
		}
	}
}

var errBracketInKey = errors.New("must not have a key that is empty or holds `[` or `]`")

func (w *pairWriter) members(object []byte, escape func(string) string) error {
	for name, value := range rawjson.Members(object) {
		key := string(name)
		if key == "" || strings.ContainsAny(key, "[]") {
			return errBracketInKey
		}
		if w.taken(key) {
			return fmt.Errorf("must not have the key %.100q, which names another parameter", key)
		}
		w.repeated(key, value, escape)
	}
	return nil
}

// bracketed numbers only elements that have parts, which name[] would run together.
func (w *pairWriter) bracketed(name string, value []byte, escape func(string) string) error {
	switch rawjson.Kind(value) {
	case '{':
		for key, member := range rawjson.Members(value) {
			if len(key) == 0 || strings.ContainsAny(string(key), "[]") {
				return errBracketInKey
			}
			if err := w.bracketed(name+"["+string(key)+"]", member, escape); err != nil {
				return err
			}
		}
	case '[':
		count := 0
		for element := range rawjson.Elements(value) {
			index := ""
			if kind := rawjson.Kind(element); kind == '{' || kind == '[' {
				index = strconv.Itoa(count)
			}
			if err := w.bracketed(name+"["+index+"]", element, escape); err != nil {
				return err
			}
			count++
		}
	default:
		// Every leaf repeats the names above it, so long ones could multiply a call's size.
		if len(name) > maxBracketedName {
			return fmt.Errorf("has keys that together are longer than %d bytes", maxBracketedName)
		}
		w.repeated(name, value, escape)
	}
	return nil
}

const maxBracketedName = 256

// withParameter sets one parameter of an escaped query, in its sorted place.
func withParameter(query, name, value string) string {
	fields := slices.DeleteFunc(strings.Split(query, "&"), func(field string) bool {
		key, _, _ := strings.Cut(field, "=")
		decoded, _ := url.QueryUnescape(key) // A malformed key is no name at all.
		return field == "" || decoded == name
	})
	field := url.QueryEscape(name) + "=" + url.QueryEscape(value)
	at := slices.IndexFunc(fields, func(other string) bool { return other > field })
	if at < 0 {
		at = len(fields)
	}
	return strings.Join(slices.Insert(fields, at, field), "&")
}

// withCookies adds to a Cookie header those that it does not name already.
func withCookies(fixed string, cookies pairs) string {
	for cookie := range strings.SplitSeq(fixed, ";") {
		name, _, _ := strings.Cut(strings.TrimSpace(cookie), "=")
		cookies = slices.DeleteFunc(slices.Clone(cookies), func(p pair) bool { return strings.EqualFold(p.name, name) })
	}
	return strings.Trim(fixed+"; "+cookies.join("; "), "; ")
}
