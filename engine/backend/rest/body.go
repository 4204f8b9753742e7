package rest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// encodeBody writes a JSON value in the request's format. The body is never nil.
func encodeBody(request *beaverv1.HttpRequest, value []byte) (body []byte, mediaType string, err error) {
	stated := request.GetContentType()
	switch request.GetBodyFormat() {
	case beaverv1.BodyFormat_BODY_FORMAT_TEXT:
		return append([]byte{}, rawjson.Text(value)...), cmp.Or(stated, "text/plain; charset=utf-8"), nil
	case beaverv1.BodyFormat_BODY_FORMAT_FILE:
		f, err := readFile(value, stated)
		if err != nil {
			return nil, "", fmt.Errorf("the body %w", err)
		}
		return f.content, f.mediaType, nil
	case beaverv1.BodyFormat_BODY_FORMAT_FORM:
		body, err = form(request.GetFormFields()).urlEncoded(value)
		return body, cmp.Or(stated, "application/x-www-form-urlencoded"), err
	case beaverv1.BodyFormat_BODY_FORMAT_MULTIPART:
		return form(request.GetFormFields()).multipart(value, cmp.Or(stated, "multipart/form-data"))
	}
	return value, cmp.Or(stated, "application/json"), nil
}

type form []*beaverv1.FormField

// field returns nil for one that is written in the default way.
func (f form) field(name string) *beaverv1.FormField {
	if i := slices.IndexFunc(f, func(field *beaverv1.FormField) bool { return field.GetName() == name }); i >= 0 {
		return f[i]
	}
	return nil
}

// writer keeps the members of one field from posing as another.
func (f form) writer(object []byte) pairWriter {
	names := map[string]bool{}
	for _, field := range f {
		names[strings.ToLower(field.GetName())] = true
	}
	for name := range rawjson.Members(object) {
		names[strings.ToLower(string(name))] = true
	}
	return pairWriter{taken: func(name string) bool { return names[strings.ToLower(name)] }}
}

func (f form) urlEncoded(object []byte) ([]byte, error) {
	w := f.writer(object)
	for name, value := range rawjson.Members(object) {
		style := f.field(string(name)).GetStyle()
		if err := w.write(string(name), value, style, queryEscaper(style)); err != nil {
			return nil, err
		}
	}
	return append([]byte{}, w.pairs.join("&")...), nil
}

type part struct {
	name string
	file
}

// multipart puts files last, because some upstreams stop reading at the first.
func (f form) multipart(object []byte, mediaType string) ([]byte, string, error) {
	var fields, files []part
	w := f.writer(object)
	for name, value := range rawjson.Members(object) {
		field := f.field(string(name))
		parts, err := partsOf(string(name), value, field, w)
		if err != nil {
			return nil, "", err
		}
		if field.GetFile() {
			files = append(files, parts...)
		} else {
			fields = append(fields, parts...)
		}
	}
	var body bytes.Buffer
	out := multipart.NewWriter(&body)
	for _, p := range append(fields, files...) {
		if err := p.writeTo(out); err != nil {
			return nil, "", err
		}
	}
	err := out.Close()
	return body.Bytes(), mediaType + "; boundary=" + out.Boundary(), err
}

func partsOf(name string, value []byte, field *beaverv1.FormField, w pairWriter) (parts []part, err error) {
	mediaType := field.GetContentType()
	if style := field.GetStyle(); style != nil {
		err = w.write(name, value, style, strings.Clone)
		for _, p := range w.pairs {
			parts = append(parts, part{p.name, file{content: []byte(p.value), mediaType: mediaType}})
		}
		return parts, err
	}
	for element := range rawjson.Each(value) {
		f := file{content: []byte(rawjson.Text(element)), mediaType: mediaType}
		switch kind := rawjson.Kind(element); {
		case kind == 'n':
			continue
		case field.GetFile():
			if f, err = readFile(element, mediaType); err != nil {
				return nil, fmt.Errorf("%q %w", name, err)
			}
			f.filename = cmp.Or(f.filename, name)
		case kind == '{' || kind == '[':
			f.mediaType = cmp.Or(mediaType, "application/json")
		}
		parts = append(parts, part{name, f})
	}
	return parts, nil
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (p part) writeTo(out *multipart.Writer) error {
	if strings.ContainsFunc(p.name+p.filename, unicode.IsControl) {
		return errors.New("the name of a form field or a file " + errControlCharacter.Error())
	}
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + quoteEscaper.Replace(p.name) + `"`}}
	if p.filename != "" {
		header.Set("Content-Disposition", multipart.FileContentDisposition(p.name, p.filename))
	}
	if p.mediaType != "" {
		header.Set("Content-Type", p.mediaType)
	}
	w, err := out.CreatePart(header)
	if err == nil {
		_, err = w.Write(p.content)
	}
	return err
}
