// Package openapi turns the operations of an API document into the policy IR. It
// reads Swagger 2.0 and OpenAPI 3.0 and 3.1, and nothing but the bytes it is given.
//
// kin-openapi reads parameters, encodings, servers and security schemes, one at a
// time. Its loader is not used, since that fails a whole document for one flaw,
// and neither is its schema type, which rounds numbers and forgets their order.
package openapi

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// DefaultMaxBytes is the default limit on a document, once unpacked.
const DefaultMaxBytes = 64 << 20

func tooLarge(maxBytes int64) error {
	return fmt.Errorf("it is over the limit of %d bytes once unpacked; --max-document-bytes raises it", maxBytes)
}

// Document is an API document. It is not safe for concurrent use.
type Document struct {
	index

	Title string
	// Operations are in the document's order.
	Operations []*Operation

	root      *value
	swagger   bool
	singulars map[string]string
	// overruns counts the operations whose schemas took too many steps.
	overruns int
}

// Load reads a document: JSON or YAML, gzipped or not, of at most maxBytes.
func Load(content []byte, maxBytes int64) (*Document, error) {
	text, err := unpack(content, maxBytes)
	if err != nil {
		return nil, err
	}
	if text, err = toJSON(text, maxBytes); err != nil {
		return nil, err
	}
	root := &value{json: text}
	d := &Document{root: root, Title: root.get("info", "title").text(), singulars: map[string]string{}}
	d.swagger = strings.HasPrefix(root.get("swagger").text(), "2")
	if !d.swagger && !strings.HasPrefix(root.get("openapi").text(), "3") {
		return nil, errors.New("it states neither `swagger: \"2.0\"` nor `openapi: 3.x`")
	}
	if d.indexOperations(); len(d.Operations) == 0 {
		return nil, errors.New("it has no operations under `paths`")
	}
	return d, nil
}

// unpack returns the document as UTF-8.
func unpack(content []byte, maxBytes int64) ([]byte, error) {
	if bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		if err == nil {
			content, err = io.ReadAll(io.LimitReader(unzipped, max(maxBytes+1, maxBytes)))
		}
		if err != nil {
			return nil, fmt.Errorf("it cannot be unpacked: %w", err)
		}
	}
	if int64(len(content)) > maxBytes {
		return nil, tooLarge(maxBytes)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	return text, err
}

func toJSON(text []byte, maxBytes int64) ([]byte, error) {
	trimmed := bytes.TrimSpace(text)
	if !bytes.HasPrefix(trimmed, []byte("{")) {
		return yamlToJSON(text, maxBytes)
	}
	err := checkJSON(trimmed)
	if err == nil {
		return trimmed, nil
	}
	if converted, yamlErr := yamlToJSON(text, maxBytes); yamlErr == nil { // YAML may start with a brace too.
		return converted, nil
	}
	return nil, fmt.Errorf("it is not valid JSON: %.300s", err.Error())
}

// checkJSON lets a key repeat, since that may well be in a part that is never read.
func checkJSON(text []byte) error {
	r := rawjson.NewReader(text, rawjson.Lenient...)
	defer r.Close()
	for {
		switch _, err := r.ReadToken(); {
		case err != nil:
			return err
		case r.StackDepth() > rawjson.MaxDepth:
			return fmt.Errorf("nested more than %d levels deep", rawjson.MaxDepth)
		case r.StackDepth() == 0:
			return r.End()
		}
	}
}

// lookUp returns what a $ref points to.
func (d *Document) lookUp(ref string) (*value, error) {
	pointer, internal := strings.CutPrefix(ref, "#")
	if !internal {
		return nil, fmt.Errorf("the $ref `%.200s` is outside the document, which must be bundled into one file", ref)
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	target := d.root
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if i, err := strconv.Atoi(token); err == nil && target.isArray() && i >= 0 && i < len(target.list()) {
			target = target.list()[i]
		} else {
			target = target.get(pointerUnescaper.Replace(token))
		}
	}
	if target == nil {
		return nil, fmt.Errorf("the $ref `%.200s` points to nothing", ref)
	}
	return target, nil
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1", "%", "%25")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// follow returns the value itself, or the end of its chain of $refs.
func (d *Document) follow(v *value) (_ *value, err error) {
	for hops := 0; v.has("$ref"); hops++ {
		ref := v.get("$ref").text()
		if hops == rawjson.MaxDepth {
			return nil, fmt.Errorf("the $ref `%.200s` leads in a circle", ref)
		}
		if v, err = d.lookUp(ref); err != nil {
			return nil, err
		}
	}
	return v, nil
}
