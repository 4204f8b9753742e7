package openapi

import (
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// essence returns a media type without its parameters.
func essence(mediaType string) string {
	base, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(base))
}

func isJSON(mediaType string) bool {
	base := essence(mediaType)
	return strings.HasSuffix(base, "+json") || slices.Contains([]string{jsonType, "text/json", "application/hujson", "application/json5"}, base)
}

func isMediaType(text string) bool {
	base, _, err := mime.ParseMediaType(text)
	return err == nil && strings.Contains(base, "/") && !strings.ContainsFunc(text, unicode.IsControl)
}

// isConcrete reports whether a request can state the media type: it is not a range or a list.
func isConcrete(mediaType string) bool {
	return isMediaType(mediaType) && !strings.Contains(mediaType, "*")
}

// content is one of the ways in which an operation takes its body.
type content struct {
	mediaType string
	schema    *value
	// encoding holds OpenAPI's encoding objects, and fields holds Swagger's form parameters.
	encoding *value
	fields   []*parameter
}

// preference ranks first the media types that carry the most structure.
func (c content) preference() int {
	switch base := essence(c.mediaType); {
	case base == jsonType:
		return 0
	case isJSON(base) && isConcrete(base) && base != "application/json-patch+json": // A merge patch is easier to write.
		return 1
	case isJSON(base) || base == "*/*":
		return 2
	case base == multipartType:
		return 3
	case base == formType:
		return 4
	case strings.HasPrefix(base, "text/"):
		return 5
	}
	return 6
}

// requestBody is an operation's body, in any version of the format.
type requestBody struct {
	// contents has the best first.
	contents    []content
	description string
	required    *value
}

func (o *Operation) requestBody(parameters []*parameter) (body requestBody, err error) {
	if o.document.swagger {
		body = o.swaggerBody(parameters)
	} else {
		source, err := o.document.follow(o.source.get("requestBody"))
		if err != nil {
			return body, err
		}
		body = requestBody{description: source.get("description").text(), required: source.get("required")}
		for mediaType, media := range source.get("content").all() {
			body.contents = append(body.contents, content{mediaType: mediaType, schema: media.get("schema"), encoding: media.get("encoding")})
		}
	}
	slices.SortStableFunc(body.contents, func(a, b content) int { return a.preference() - b.preference() })
	return body, nil
}

var required = &value{json: []byte("true")}

// swaggerBody reads the body parameter, or makes an object of the form parameters.
func (o *Operation) swaggerBody(parameters []*parameter) (body requestBody) {
	consumes := o.mediaTypes("consumes")
	form := content{mediaType: formType}
	properties := []byte("{")
	for _, p := range parameters {
		if p.Required && (p.In == "body" || p.In == "formData") {
			body.required = required
		}
		switch p.In {
		case "body":
			body.description = p.Description
			for _, mediaType := range append(consumes, jsonType)[:max(len(consumes), 1)] {
				body.contents = append(body.contents, content{mediaType: mediaType, schema: p.source.get("schema")})
			}
			return body
		case "formData":
			form.fields, properties = append(form.fields, p), append(rawjson.AppendName(properties, p.Name), p.source.raw()...)
			if cmp.Or(p.source.get("items", "type"), p.source.get("type")).text() == "file" {
				form.mediaType = multipartType
			}
		}
	}
	if slices.ContainsFunc(consumes, func(t string) bool { return essence(t) == multipartType }) {
		form.mediaType = multipartType
	}
	if form.fields != nil {
		form.schema = &value{json: objectOf("properties", append(properties, '}'))}
		body.contents = []content{form}
	}
	return body
}
