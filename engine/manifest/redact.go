package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

var (
	credentialName = regexp.MustCompile(`(?i)key|token|secret|auth|passw|cookie|signature`)
	// urlParts matches a URL's user, and all that follows its host.
	urlParts = regexp.MustCompile(`(?s)^(?:\w+://)?(?:([^/?]*)@)?[^/?]*[/?]?(.*)$`)
	// likelySecret stands in for the values, in a file that has none.
	likelySecret = regexp.MustCompile(`(?i)(?:key|token|secret|auth|passw|cookie|signature|header_value|url)[\w-]*["']?[ \t]*:[ \t]*([^\r\n]*)`)
)

// Redact returns a manifest without the credentials that are written in it.
func Redact(source []byte) []byte {
	root, d := parse("", source)
	var redacted []byte
	from := 0
	for _, s := range d.secretSpans(root) {
		if s.end > from {
			redacted, from = append(append(redacted, d.source[from:max(from, s.start)]...), secret.Placeholder...), s.end
		}
	}
	return append(redacted, d.source[from:]...)
}

// overwrite is Redact for error messages, where every offset must stay as it is.
func overwrite(source []byte, spans []span) []byte {
	shown := bytes.Clone(source)
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			if shown[i] != '\n' && shown[i] != '\r' {
				shown[i] = '*'
			}
		}
	}
	return shown
}

// secretSpans are sorted, and may overlap.
func (d *document) secretSpans(root *value) (spans []span) {
	if root == nil || d.stopped {
		for _, match := range likelySecret.FindAllSubmatchIndex(d.source, -1) {
			spans = append(spans, span{match[2], match[3]})
		}
		return spans
	}
	seen := map[int]bool{}
	var visit func(*value)
	visit = func(v *value) {
		if parts := v.secretParts(); parts != nil && !seen[v.place.Offset] {
			seen[v.place.Offset], spans = true, append(spans, d.spansIn(v, parts)...)
		}
		for _, item := range v.items {
			visit(item)
		}
	}
	visit(root)
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// spansIn places parts of a scalar's text in the source. One that is escaped or
// folded there is hidden whole.
func (d *document) spansIn(v *value, parts []span) (spans []span) {
	written := d.source[v.place.Offset:v.end]
	at := bytes.Index(written, []byte(v.text))
	if at < 0 {
		return []span{{v.place.Offset, v.place.Offset + len(bytes.TrimRight(written, " \t\r\n"))}}
	}
	for _, part := range parts {
		spans = append(spans, span{v.place.Offset + at + part.start, v.place.Offset + at + part.end})
	}
	return spans
}

// secretParts returns the parts of a scalar that may be a credential.
func (v *value) secretParts() (parts []span) {
	if v.kind != text && v.kind != number || v.parent == nil {
		return nil
	}
	switch {
	case v.name == "base_url" || v.name == "url":
		match := urlParts.FindStringSubmatchIndex(v.text)
		parts = []span{{match[2], match[3]}, {match[4], match[5]}}
	case v.name == "auth", v.parent.name == "secrets", v.parent.name == "auth" && !slices.Contains([]string{"type", "header_name", "username"}, v.name),
		v.parent.parent != nil && v.parent.parent.name == "secrets" && (v.name == "value" || v.name == "default"),
		credentialName.MatchString(v.name) && (len(v.text) >= secret.MinResultLength || v.parent.name == "headers"):
		parts = []span{{0, len(v.text)}}
	}
	return slices.DeleteFunc(parts, func(s span) bool { return s.start >= s.end || onlyRefers(v.text[s.start:s.end]) })
}

// onlyRefers is true of text such as "Bearer ${SECRETS.KEY}".
func onlyRefers(text string) bool {
	literal := reference.ReplaceAllString(text, "")
	return literal != text && len(strings.TrimSpace(literal)) < secret.MinResultLength
}
