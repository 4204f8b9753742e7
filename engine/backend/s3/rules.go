package s3

import (
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// MaxKeyBytes is S3's limit on a whole key.
const MaxKeyBytes = 1024

// CheckKey reports what is wrong with a key. One that passes needs no escaping in a
// URL, and cannot leave its prefix.
func CheckKey(key string) error {
	if strings.ContainsFunc(key, isForeign) {
		return errForeign
	}
	for segment := range strings.SplitSeq(key, "/") {
		switch segment {
		case "":
			return errors.New("must not be empty, start or end with `/`, or hold `//`")
		case ".", "..":
			return errors.New("must not hold a `.` or `..` segment")
		}
	}
	return nil
}

var errForeign = errors.New("may use only A-Z, a-z, 0-9, `.`, `_`, `-` and `/`")

func isForeign(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-/", r)
}

// CheckContentType refuses what is not a media type, and those that a browser
// would run as a page of the bucket's origin.
func CheckContentType(contentType string) error {
	switch essence := Essence(contentType); {
	case essence == "":
		return errors.New("it is not one exact media type")
	case slices.Contains([]string{"text/html", "application/xml", "text/xml", "text/xsl", "multipart/x-mixed-replace"}, essence), strings.HasSuffix(essence, "+xml"):
		return errors.New("a browser would run the scripts in such a file")
	}
	return nil
}

// Essence returns a media type in lower case and without parameters, or "" if it is not one.
func Essence(contentType string) string {
	essence, _, err := mime.ParseMediaType(contentType)
	if err != nil || !strings.Contains(essence, "/") || strings.Contains(essence, "*") {
		return ""
	}
	return essence
}

func refuse(kind call.Kind, argument string, problem error) error {
	return call.Failf(kind, "argument %q %v", argument, problem).By(call.Rule{Kind: call.InputRule, Subject: argument})
}

// key returns the whole key that a call names.
func (b *Bucket) key(c *call.Call) (string, error) {
	key := strings.TrimSpace(rawjson.Text(c.Arguments.Get("key")))
	if err := CheckKey(key); err != nil {
		return "", refuse(call.BadArguments, "key", err)
	}
	return b.withPrefix("key", key)
}

// listedPrefix returns the start of the keys that a call lists.
func (b *Bucket) listedPrefix(c *call.Call) (string, error) {
	prefix := strings.TrimPrefix(strings.TrimSpace(rawjson.Text(c.Arguments.Get("prefix"))), "/")
	switch {
	case strings.Contains(prefix, ".."):
		return "", refuse(call.BadArguments, "prefix", errors.New("must not hold `..`"))
	case strings.ContainsFunc(prefix, isForeign):
		return "", refuse(call.BadArguments, "prefix", errForeign)
	}
	return b.withPrefix("prefix", prefix)
}

func (b *Bucket) withPrefix(argument, text string) (string, error) {
	if room := MaxKeyBytes - len(b.rules.GetPrefix()); len(text) > room {
		return "", refuse(call.BadArguments, argument, fmt.Errorf("is over the limit of %d bytes", room))
	}
	return b.rules.GetPrefix() + text, nil
}

// contentType returns the policy's spelling, so that no parameter of a caller's is ever served.
func (b *Bucket) contentType(c *call.Call) (string, error) {
	asked := Essence(rawjson.Text(c.Arguments.Get("content_type")))
	for _, allowed := range b.rules.GetContentTypes() {
		if asked != "" && asked == Essence(allowed) {
			return allowed, nil
		}
	}
	return "", refuse(call.Refused, "content_type", fmt.Errorf("is outside this server's policy: it must be %s", strings.Join(b.rules.GetContentTypes(), " or ")))
}

func (b *Bucket) content(c *call.Call) ([]byte, error) {
	content, err := base64.StdEncoding.DecodeString(rawjson.Text(c.Arguments.Get("content_base64")))
	switch most := int(b.rules.GetMaxBytes()); {
	case err != nil:
		return nil, refuse(call.BadArguments, "content_base64", fmt.Errorf("must be standard base64, with padding: %w", err))
	case len(content) == 0 || len(content) > most:
		return nil, refuse(call.BadArguments, "content_base64", fmt.Errorf("must hold 1 to %d bytes, not %d", most, len(content)))
	}
	return content, nil
}
