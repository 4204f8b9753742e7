package rest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var errControlCharacter = errors.New("must not hold a line break or a control character")

type escaper func(text string) (string, error)

func verbatim(text string) (string, error) { return text, nil }

func infallible(escape func(string) string) escaper {
	return func(text string) (string, error) { return escape(text), nil }
}

func isAbsent(value []byte) bool { return value == nil || rawjson.Kind(value) == 'n' }

func separatorOf(style *beaverv1.Style) string { return cmp.Or(style.GetSeparator(), ",") }

// itemsOf returns the escaped pieces that the separator will join. It refuses a
// piece that holds the separator: most upstreams decode before they split, and
// would see two items where the policy saw one.
func itemsOf(value []byte, style *beaverv1.Style, separator string, escape escaper) (items []string, err error) {
	piece := func(text, forbidden string) string {
		if i := strings.IndexAny(text, forbidden); i >= 0 {
			err = cmp.Or(err, fmt.Errorf("must not have an item that holds %q, which separates its items", text[i:i+1]))
		}
		escaped, problem := escape(text)
		err = cmp.Or(err, problem)
		return escaped
	}
	switch kind := rawjson.Kind(value); {
	case isAbsent(value):
	case style.GetLayout() == beaverv1.Layout_LAYOUT_JSON:
		items = append(items, piece(string(value), ""))
	case kind == '[':
		for element := range rawjson.Elements(value) {
			if !isAbsent(element) {
				items = append(items, piece(rawjson.Text(element), separator))
			}
		}
	case kind == '{':
		for key, member := range rawjson.Members(value) {
			switch {
			case isAbsent(member):
			case style.GetLayout() == beaverv1.Layout_LAYOUT_JOINED:
				items = append(items, piece(string(key), separator), piece(rawjson.Text(member), separator))
			default:
				items = append(items, piece(string(key), separator+"=")+"="+piece(rawjson.Text(member), separator))
			}
		}
	default:
		items = append(items, piece(rawjson.Text(value), ""))
	}
	if err != nil {
		return nil, err
	}
	return items, nil
}

// styledPathValue writes a value as RFC 6570 does for {x}, {.x} and {;x}.
func styledPathValue(part route.Part, parameter *beaverv1.PathParameter, value []byte) (string, error) {
	style := parameter.GetStyle()
	exploded := style.GetLayout() == beaverv1.Layout_LAYOUT_UNSPECIFIED
	lead, separator := "", separatorOf(style)
	switch parameter.GetPrefix() {
	case beaverv1.PathParameter_PREFIX_DOT:
		lead = "."
	case beaverv1.PathParameter_PREFIX_SEMICOLON:
		lead = ";"
		if !exploded || rawjson.Kind(value) != '{' {
			lead += route.Escape(parameter.GetLabel(), "") + "="
		}
	}
	joiner := route.Escape(separator, ",")
	if exploded && lead != "" {
		separator, joiner = lead[:1], lead
	}
	var refusal error
	items, err := itemsOf(value, style, separator, func(text string) (string, error) {
		escaped, err := part.Escape(text)
		refusal = cmp.Or(refusal, err)
		return escaped, nil
	})
	switch {
	case refusal != nil:
		return "", refusal
	case err != nil:
		return "", fmt.Errorf("argument %q %w", part.Parameter, err)
	case items == nil:
		return part.Escape("")
	}
	text := lead + strings.Join(items, joiner)
	if route.Climbs(text) {
		return "", fmt.Errorf("argument %q must not form a `.` or `..` path segment", part.Parameter)
	}
	return text, nil
}
