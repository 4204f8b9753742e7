package extract

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const maxXMLDepth = 1000

// xmlReader walks a document without holding it, and forgives the HTML that feeds
// let in. It pairs tags itself: encoding/xml would take a stray </p> as the end of
// every open element, and so of the feed.
type xmlReader struct {
	decoder *xml.Decoder
	open    []xml.Name
	err     error
}

type element struct {
	xml.StartElement
	// depth is 1 for the root.
	depth int
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)

func newXMLReader(document []byte, label string) *xmlReader {
	if inside := declaredEncoding.FindSubmatch(document); inside != nil && label == "" {
		label = string(inside[1])
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		charset = unicode.UTF8
	}
	forbidden := runes.Predicate(func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(document),
		transform.Chain(unicode.BOMOverride(charset.NewDecoder()), runes.Remove(forbidden))))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return &xmlReader{decoder: decoder}
}

// next returns the next token inside the element that is open at depth, or nil at its end.
func (x *xmlReader) next(depth int) xml.Token {
	for x.err == nil && len(x.open) >= depth {
		token, err := x.decoder.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			if x.open = append(x.open, token.Name); len(x.open) > maxXMLDepth {
				x.err = fmt.Errorf("the feed nests more than %d levels deep", maxXMLDepth)
			}
			return token
		case xml.CharData:
			return token
		case xml.EndElement:
			for i, name := range slices.Backward(x.open) {
				if name == token.Name {
					x.open = x.open[:i]
					break
				}
			}
		}
		if errors.Is(err, io.EOF) {
			x.err = errors.New("the feed breaks off before its end")
		} else if err != nil {
			x.err = fmt.Errorf("the feed is malformed: %w", err)
		}
	}
	return nil
}

// child returns the next child of the element that is open at depth, or nil.
func (x *xmlReader) child(depth int) *element {
	for token := x.next(depth); token != nil; token = x.next(depth) {
		if start, ok := token.(xml.StartElement); ok && len(x.open) == depth+1 {
			return &element{start, depth + 1}
		}
	}
	return nil
}

// text returns all the text in an element, that of its markup included.
func (x *xmlReader) text(e *element) string { return x.textOrChild(e, "") }

// textOrChild prefers the text of the child of that name.
func (x *xmlReader) textOrChild(e *element, child string) string {
	var all, preferred strings.Builder
	for token := x.next(e.depth); token != nil; token = x.next(e.depth) {
		if text, ok := token.(xml.CharData); ok {
			all.Write(text)
			if len(x.open) > e.depth && x.open[e.depth].Local == child {
				preferred.Write(text)
			}
		}
	}
	if text := strings.TrimSpace(preferred.String()); text != "" {
		return text
	}
	return strings.TrimSpace(all.String())
}

func (e *element) attribute(name string) string {
	for _, attribute := range e.Attr {
		if attribute.Name.Local == name {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}
