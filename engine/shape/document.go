package shape

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-json/jsontext"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// document is a reply on its way to becoming a result.
type document struct {
	// json is one valid value, on one line, with no secret in it.
	json []byte
	// blank is set when the upstream sent nothing, and json is its status.
	blank bool
	// notJSON is set when the reply was text, and json is a string that holds it.
	notJSON bool
	// edited is set once a rule has changed json.
	edited bool
	// recount is set while coverage.Items is of an earlier json.
	recount bool
	// vacated is the reply's own memory, once json is in memory that is only on loan.
	vacated []byte
	// original is the reply without its secrets, before any rule has seen it.
	original   []byte
	attachment []byte
	coverage   coverage
}

// read never fails. The upstream has already acted, and an error here would make
// a model repeat a write.
func (d *document) read(reply *call.Reply, secrets *secret.Set, hidden *redaction) {
	if len(reply.Body) == 0 {
		d.json, d.blank = rawjson.String(secrets.MaskError(reply.Status, 100)), true
		d.coverage.Bytes = len(d.json)
		return
	}
	d.coverage.Bytes = len(reply.Body)
	mediaType, charset := parseContentType(string(secrets.MaskResult([]byte(reply.ContentType))))
	d.original = secrets.MaskResult(toUTF8(reply.Body, charset))
	if !isMedia(mediaType) && !reply.Verbatim && d.readJSON(d.original) {
		return
	}
	// JSON keeps its fields under any media type, and when it is passed on as text.
	body, edited := hidden.text(d.original)
	valid := !isMedia(mediaType) && utf8.Valid(body)
	if !edited && (isMedia(mediaType) || !isText(mediaType, charset) && (!valid || bytes.IndexByte(body, 0) >= 0)) {
		d.original = secrets.MaskResult(reply.Body)
		d.attach(mediaType, d.original)
		return
	}
	d.json, d.edited, d.coverage.Repaired = rawjson.AppendString(nil, body), edited, !valid && !edited
	if d.notJSON = true; edited {
		d.coverage.Bytes = len(body)
	}
}

// readJSON takes body as the result, if it is JSON.
func (d *document) readJSON(body []byte) bool {
	body = bytes.Trim(body, " \t\r\n")
	items, err := countArrays(body, jsontext.AllowDuplicateNames(true))
	if err != nil {
		// Rewriting leniently mends bad bytes and halves of surrogate pairs.
		if body, err = jsontext.AppendFormat(nil, body, rawjson.Lenient...); err != nil {
			return false
		}
		items, _ = countArrays(body, rawjson.Lenient...)
		d.coverage.Repaired = true
	}
	if bytes.IndexByte(body, '\n') >= 0 || bytes.IndexByte(body, '\r') >= 0 {
		// Indentation costs the model tokens, and a line break would end an event.
		body, _ = jsontext.AppendFormat(make([]byte, 0, len(body)), body,
			jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	}
	d.json, d.coverage.Items = body, items
	return true
}

// replace swaps the result for one that a rule derived from it.
func (d *document) replace(value []byte) {
	d.json, d.edited, d.recount, d.coverage.Bytes = value, true, true, len(value)
}

// edit applies a rule to a result that has parts.
func (d *document) edit(rule func(*editor)) {
	if !d.isContainer() {
		return
	}
	if value, changed := edit(d.json, rule); changed {
		d.replace(value)
	}
}

// settled returns json in memory that a result may keep.
func (d *document) settled() []byte {
	if d.vacated == nil {
		return d.json
	}
	return append(d.vacated, d.json...)
}

func (d *document) isJSON() bool { return !d.blank && !d.notJSON && d.attachment == nil }

func (d *document) isContainer() bool {
	kind := rawjson.Kind(d.json)
	return d.attachment == nil && (kind == '{' || kind == '[')
}

// attach sends the body as a content block of its own, and describes it in the result.
func (d *document) attach(mediaType string, body []byte) {
	if mediaType == "" {
		mediaType = "application/octet-stream"
	}
	quotedType := rawjson.String(mediaType)
	d.json = fmt.Appendf(nil, `{"media_type":%s,"bytes":%d}`, quotedType, len(body))

	block, end := `{"type":"resource","resource":{"uri":"beaver://reply","mimeType":%s,"blob":"`, `"}}`
	if family, _, _ := strings.Cut(mediaType, "/"); family == "image" || family == "audio" {
		block, end = `{"type":"`+family+`","mimeType":%s,"data":"`, `"}`
	}
	d.attachment = fmt.Appendf(make([]byte, 0, len(body)/3*4+256), block, quotedType)
	d.attachment = append(base64.StdEncoding.AppendEncode(d.attachment, body), end...)
}

// Text returns a body as UTF-8, going by the charset in its content type.
func Text(body []byte, contentType string) []byte {
	_, charset := parseContentType(contentType)
	return toUTF8(body, charset)
}

func parseContentType(contentType string) (mediaType, charset string) {
	if contentType == "application/json" {
		return contentType, ""
	}
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	return mediaType, parameters["charset"]
}

func toUTF8(body []byte, charset string) []byte {
	if charset != "" && !strings.EqualFold(charset, "utf-8") {
		if encoding, err := htmlindex.Get(charset); err == nil {
			body, _ = encoding.NewDecoder().Bytes(body) // Decoders replace what they cannot read.
		}
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF"))
}

// isMedia reports whether the type is never text, whatever its bytes look like.
func isMedia(mediaType string) bool {
	switch family, subtype, _ := strings.Cut(mediaType, "/"); family {
	case "image":
		return subtype != "svg+xml"
	case "audio", "video", "font":
		return true
	}
	return mediaType == "application/pdf"
}

func isText(mediaType, charset string) bool {
	return charset != "" && !strings.EqualFold(charset, "binary") || strings.HasPrefix(mediaType, "text/") ||
		strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}
