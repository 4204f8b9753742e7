package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// Methods are those that an operation can have.
var Methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}

// Operation is one method of one path.
type Operation struct {
	// ID is empty when the document gives none.
	ID           string
	Method, Path string
	Summary      string
	Tags         []string
	Deprecated   bool
	// Segments are the non-empty parts of the path.
	Segments []string

	document       *Document
	source, parent *value
	idWords        []string
	route          []route.Segment
	decoded        []*parameter
}

func (o *Operation) String() string { return o.Method + " " + o.Path }

func (d *Document) indexOperations() {
	for path, item := range d.root.get("paths").all() {
		item, err := d.follow(item)
		if err != nil || !strings.HasPrefix(path, "/") {
			continue
		}
		for key, source := range item.all() {
			method := strings.ToUpper(key)
			if !slices.Contains(Methods, method) || !source.isObject() {
				continue
			}
			id := source.get("operationId").text()
			d.Operations = append(d.Operations, &Operation{
				ID: id, Method: method, Path: path,
				Summary:    strings.TrimSpace(source.get("summary").text()),
				Tags:       source.get("tags").texts(),
				Deprecated: source.get("deprecated").isTrue(),
				Segments:   strings.FieldsFunc(path, func(r rune) bool { return r == '/' }),
				document:   d, source: source, parent: item, idWords: Words(id),
			})
		}
	}
}

// maxDescription keeps a tool's description within what hosts pass on.
const maxDescription = 1024

// description is the summary, and the first paragraph of what follows it.
func (o *Operation) description() string {
	more, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(o.source.get("description").text(), "\r", "")), "\n\n")
	text := more
	if !strings.HasPrefix(more, strings.TrimSuffix(o.Summary, ".")) {
		text = addSentence(o.Summary, more)
	}
	if o.Deprecated {
		text = addSentence("Deprecated", text)
	}
	if runes := []rune(text); len(runes) > maxDescription {
		return string(runes[:maxDescription-1]) + "…"
	}
	return text
}

func addSentence(text, sentence string) string {
	if text = strings.TrimSpace(text); text == "" || sentence == "" {
		return text + sentence
	}
	if unquoted := strings.TrimRight(text, `"'*_)`); unquoted == strings.TrimRight(unquoted, ".!?:") {
		text += "."
	}
	return text + " " + sentence
}

// mediaTypes returns a Swagger operation's `consumes` or `produces`.
func (o *Operation) mediaTypes(key string) []string {
	return cmp.Or(o.source.get(key), o.document.root.get(key)).texts()
}

// replyTypes returns the media types of a successful reply.
func (o *Operation) replyTypes() (types []string) {
	for _, status := range []string{"200", "206"} {
		response, _ := o.document.follow(o.source.get("responses", status)) // A reply is passed on, whatever is said of it.
		if o.document.swagger && response != nil {
			return o.mediaTypes("produces")
		}
		for mediaType := range response.get("content").all() {
			if !slices.Contains(types, mediaType) {
				types = append(types, mediaType)
			}
		}
	}
	return types
}
