package rest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"mime"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// file is an upload, or any other part of a multipart body.
type file struct {
	content             []byte
	filename, mediaType string
}

// readFile reads a file argument. A media type that the policy states wins over the caller's.
func readFile(object []byte, statedType string) (f file, err error) {
	contents := 0
	for name, value := range rawjson.Members(object) {
		switch text := rawjson.Text(value); string(name) {
		case "filename":
			f.filename = text
		case "content_type":
			f.mediaType = text
		case "text":
			f.content = append([]byte{}, text...)
			contents++
		case "base64":
			if f.content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n")); err != nil {
				return f, errors.New("has a `base64` that is not in the standard base64 alphabet")
			}
			contents++
		}
	}
	f.mediaType = cmp.Or(statedType, f.mediaType, "application/octet-stream")
	base, _, err := mime.ParseMediaType(f.mediaType)
	switch {
	case contents != 1:
		return f, errors.New("must have either `text` or `base64`")
	case err != nil || !strings.Contains(base, "/") || strings.ContainsFunc(f.mediaType, unicode.IsControl):
		return f, errors.New("has a `content_type` that is not a media type")
	case strings.ContainsAny(f.filename, `/\`) || f.filename == "." || f.filename == "..":
		return f, errors.New("has a `filename` that names a folder")
	}
	return f, nil
}
