package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Placeholder stands where a secret was.
const Placeholder = "<redacted>"

// MinResultLength is the shortest secret that is masked in a successful result.
// A shorter one would match ordinary data, and masking would corrupt it.
const MinResultLength = 8

// Set holds the secrets that one call has used. The zero value is empty.
type Set struct {
	everywhere []string
	inErrors   []string
}

// Add masks a secret in results and in errors.
func (s *Set) Add(secret string) {
	if len(secret) < MinResultLength {
		s.AddForErrors(secret)
		return
	}
	s.everywhere = append(s.everywhere, secret)
}

// AddForErrors masks text in errors only. It suits what may be secret but is
// just as likely to be ordinary data, such as the path of a base URL.
func (s *Set) AddForErrors(texts ...string) {
	for _, text := range texts {
		if text != "" {
			s.inErrors = append(s.inErrors, text)
		}
	}
}

// Merge adds the secrets of another set.
func (s *Set) Merge(other *Set) {
	s.everywhere, s.inErrors = append(s.everywhere, other.everywhere...), append(s.inErrors, other.inErrors...)
}

// MaskResult returns data without the secrets. It is data itself, not a copy,
// when there are none in it.
func (s *Set) MaskResult(data []byte) []byte {
	if found := candidates(data, s.everywhere); found != nil {
		return mask(data, found, len(data))
	}
	return data
}

// MaskError returns about the first limit bytes of text, without the secrets.
// Masking and cutting are one step so that a cut never leaves half of a secret.
func (s *Set) MaskError(text string, limit int) string {
	data := []byte(text)
	masked := mask(data, candidates(data, slices.Concat(s.everywhere, s.inErrors)), limit)
	if len(text) > limit {
		masked = append(masked, "…"...)
	}
	return strings.ToValidUTF8(string(masked), "\uFFFD")
}

// candidates returns patterns for the secrets that data may hold, longest first,
// so that a secret which contains another is masked whole.
func candidates(data []byte, secrets []string) []pattern {
	var found []pattern
	for _, secret := range secrets {
		if len(data) >= len(secret) && contains(data, []byte(longestPlainRun(secret))) {
			found = append(found, newPattern(secret))
		}
	}
	slices.SortFunc(found, func(a, b pattern) int { return len(b.secret) - len(a.secret) })
	return found
}

// mask copies data up to the first character boundary at or past limit.
func mask(data []byte, patterns []pattern, limit int) []byte {
	masked := make([]byte, 0, min(len(data), limit))
next:
	for at := 0; at < len(data) && (at < limit || !utf8.RuneStart(data[at])); {
		for i := range patterns {
			if width := patterns[i].match(data[at:]); width > 0 {
				masked = append(masked, Placeholder...)
				at += width
				continue next
			}
		}
		masked = append(masked, data[at])
		at++
	}
	return masked
}
