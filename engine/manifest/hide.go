package manifest

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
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
func Redact(source []byte) (redacted []byte) {
	yamltree.Parse("", source, new(diagnostic.List), func(source []byte, root *yamltree.Value) []byte {
		redacted = diagnostic.Replace(source, secretSpans(source, root), secret.Placeholder)
		return source
	})
	return redacted
}

func hideSecrets(source []byte, root *yamltree.Value) []byte {
	return diagnostic.Overwrite(source, secretSpans(source, root))
}

// secretSpans are sorted, and may overlap.
func secretSpans(source []byte, root *yamltree.Value) (spans []diagnostic.Span) {
	if root == nil {
		for _, match := range likelySecret.FindAllSubmatchIndex(source, -1) {
			spans = append(spans, diagnostic.Span{Start: match[2], End: match[3]})
		}
		return spans
	}
	seen := map[int]bool{}
	for v := range root.All {
		if parts := secretParts(v); parts != nil && !seen[v.Place.Offset] {
			seen[v.Place.Offset], spans = true, append(spans, spansIn(source, v, parts)...)
		}
	}
	slices.SortFunc(spans, func(a, b diagnostic.Span) int { return a.Start - b.Start })
	return spans
}

// spansIn places parts of a scalar's text in the source. One that is escaped or
// folded there is hidden whole.
func spansIn(source []byte, v *yamltree.Value, parts []diagnostic.Span) (spans []diagnostic.Span) {
	written := source[v.Place.Offset:v.End]
	at := bytes.Index(written, []byte(v.Text))
	if at < 0 {
		return []diagnostic.Span{{Start: v.Place.Offset, End: v.Place.Offset + len(bytes.TrimRight(written, " \t\r\n"))}}
	}
	for _, part := range parts {
		spans = append(spans, diagnostic.Span{Start: v.Place.Offset + at + part.Start, End: v.Place.Offset + at + part.End})
	}
	return spans
}

// secretParts returns the parts of a scalar that may be a credential.
func secretParts(v *yamltree.Value) (parts []diagnostic.Span) {
	if v.Kind != yamltree.String && v.Kind != yamltree.Number || v.Parent == nil {
		return nil
	}
	switch {
	case v.Name == "base_url" || v.Name == "url":
		match := urlParts.FindStringSubmatchIndex(v.Text)
		parts = []diagnostic.Span{{Start: match[2], End: match[3]}, {Start: match[4], End: match[5]}}
	case v.Name == "auth", v.Parent.Name == "secrets", v.Parent.Name == "auth" && !slices.Contains([]string{"type", "header_name", "username"}, v.Name),
		v.Parent.Name == "auth" && v.Name == "username" && secret.IsFiller(cmp.Or(v.Parent.Get("password"), new(yamltree.Value)).Text),
		v.Parent.Parent != nil && v.Parent.Parent.Name == "secrets" && (v.Name == "value" || v.Name == "default"),
		(len(v.Text) >= secret.MinResultLength || v.Parent.Name == "headers") && credentialName.MatchString(v.Name):
		parts = []diagnostic.Span{{Start: 0, End: len(v.Text)}}
	}
	return slices.DeleteFunc(parts, func(s diagnostic.Span) bool { return s.Start >= s.End || onlyRefers(v.Text[s.Start:s.End]) })
}

// onlyRefers is true of text such as "Bearer ${SECRETS.KEY}".
func onlyRefers(text string) bool {
	literal := reference.ReplaceAllString(text, "")
	return literal != text && len(strings.TrimSpace(literal)) < secret.MinResultLength
}
