package rawjson

import "unicode/utf8"

// SpillRoom is a buffer that is large enough for most messages that spill.
const SpillRoom = 256 << 10

// spillPiece fits in SpillRoom when it has been escaped, and stays in the processor's cache.
const spillPiece = 96 << 10

// A Spill sends the start of a message while the rest is still being appended, so that
// a long one is never held whole. It must not keep the part. A nil Spill holds everything.
type Spill func(part []byte)

// Append appends JSON, or sends it as it is if it is long.
func (s Spill) Append(dst, json []byte) []byte {
	if s == nil || len(json) < spillPiece {
		return append(dst, json...)
	}
	s(dst)
	return s.send(dst, json)
}

// AppendEscaped appends text to a JSON string that dst has opened.
func (s Spill) AppendEscaped(dst, text []byte) []byte {
	for s != nil && len(text) > spillPiece+utf8.UTFMax {
		end := spillPiece
		for end < spillPiece+utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end++
		}
		dst = appendEscaped(dst, text[:end])
		dst, text = s.send(dst, dst), text[end:]
	}
	return appendEscaped(dst, text)
}

// send keeps the part's last byte, as the whole of dst: AppendComma and appendEscaped look back at it.
func (s Spill) send(dst, part []byte) []byte {
	last := len(part) - 1
	s(part[:last])
	return append(dst[:0], part[last])
}

func appendEscaped(dst, text []byte) []byte {
	// The opening quote lands on dst's last byte, which saves shifting the text.
	last := len(dst) - 1
	overwritten := dst[last]
	dst = AppendString(dst[:last], text)
	dst[last] = overwritten
	return dst[:len(dst)-1]
}
