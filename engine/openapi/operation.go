package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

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

// Servers returns the document's absolute server URLs.
func (d *Document) Servers() []string {
	if !d.swagger {
		return serverURLs(d.root.get("servers"))
	}
	host, schemes := d.root.get("host").text(), d.root.get("schemes").texts()
	switch {
	case host == "":
		return nil
	case slices.Contains(schemes, "http") && !slices.Contains(schemes, "https"):
		return []string{strings.TrimRight("http://"+host+d.BasePath(), "/")}
	}
	return []string{strings.TrimRight("https://"+host+d.BasePath(), "/")}
}

// BasePath returns the path under which the API lives on a host that is not named.
func (d *Document) BasePath() string {
	path := d.root.get("basePath").text()
	if servers := d.root.get("servers").list(); len(servers) > 0 {
		path = servers[0].get("url").text()
	}
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	return path
}

// OwnServers returns where the operation is served, if that is not where the rest are.
func (o *Operation) OwnServers() []string {
	own := serverURLs(cmp.Or(o.source.get("servers"), o.parent.get("servers")))
	if shared := o.document.Servers(); len(shared) > 0 && slices.Contains(own, shared[0]) {
		return nil
	}
	return own
}

func serverURLs(servers *value) (urls []string) {
	for _, entry := range servers.list() {
		var server openapi3.Server
		if entry.pick("url").decode(&server) != nil {
			continue
		}
		names, _ := server.ParameterNames() // A URL with a stray brace keeps it, and is refused as a base URL.
		url := server.URL
		for _, name := range names {
			if fallback := entry.get("variables", name, "default"); fallback != nil {
				url = strings.ReplaceAll(url, "{"+name+"}", fallback.text())
			}
		}
		if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
			urls = append(urls, strings.TrimRight(url, "/"))
		}
	}
	return urls
}
