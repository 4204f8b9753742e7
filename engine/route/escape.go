package route

import (
	"encoding/hex"
	"strings"
)

// maxDecodings is how many layers of percent-encoding Climbs looks through.
const maxDecodings = 8

// Escape escapes all but unreserved characters and those in keep.
// url.PathEscape would leave `:`, which selects a custom method on some APIs.
func Escape(text, keep string) string {
	const digits = "0123456789ABCDEF"
	var escaped []byte
	copied := 0
	for i := range len(text) {
		c := text[i]
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' ||
			strings.IndexByte("-._~", c) >= 0 || strings.IndexByte(keep, c) >= 0 {
			continue
		}
		escaped = append(append(escaped, text[copied:i]...), '%', digits[c>>4], digits[c&15])
		copied = i + 1
	}
	if escaped == nil {
		return text
	}
	return string(escaped) + text[copied:]
}

// Climbs reports whether some upstream could read a `.` or `..` segment in text.
// There are upstreams that decode before they route, that decode twice, that take
// `\` for `/`, and that drop what follows a `;`.
func Climbs(text string) bool {
	if !strings.ContainsAny(text, ".%") {
		return false
	}
	for range maxDecodings {
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
			if name, _, _ := strings.Cut(piece, ";"); name == "." || name == ".." {
				return true
			}
		}
		decoded := decodeLeniently(text)
		if decoded == text {
			return false
		}
		text = decoded
	}
	return true
}

// decodeLeniently keeps a malformed escape and goes on, where url.PathUnescape
// would give up and hide the well-formed ones.
func decodeLeniently(text string) string {
	pieces := strings.Split(text, "%")
	for i := 1; i < len(pieces); i++ {
		piece := pieces[i]
		if b, err := hex.DecodeString(piece[:min(2, len(piece))]); err == nil && len(b) == 1 {
			pieces[i] = string(b) + piece[2:]
		} else {
			pieces[i] = "%" + piece
		}
	}
	return strings.Join(pieces, "")
}
