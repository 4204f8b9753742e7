package kdl

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = '\uFEFF'

// scanner is a place in the source, with the character classes of one version.
type scanner struct {
	version version
	src     string
	off     int
	first   Position // of the first character
	last    Position // the latest one asked for
}

func newScanner(v version, src string) scanner {
	start := len(src) - len(strings.TrimPrefix(src, string(byteOrderMark)))
	first := Position{Offset: start, Line: 1, Column: 1}
	return scanner{version: v, src: src, off: start, first: first, last: first}
}

// checkCharacters refuses up front what may stand nowhere, so that no other rule has to.
func (s *scanner) checkCharacters() error {
	const saveAsUTF8 = "save the file as UTF-8"
	// Without a byte-order mark, UTF-16 shows in the zero byte of its first character.
	if head := s.src[:min(2, len(s.src))]; head == "\xff\xfe" || head == "\xfe\xff" || strings.Contains(head, "\x00") {
		return s.errorAt(s.off, "the file looks like UTF-16, not UTF-8", saveAsUTF8)
	}
	for i, r := range s.rest() {
		switch off := s.off + i; {
		case ' ' <= r && r <= '~':
		case r == utf8.RuneError && !strings.HasPrefix(s.src[off:], string(utf8.RuneError)):
			return s.errorAt(off, fmt.Sprintf("byte 0x%02X is not valid UTF-8", s.src[off]), saveAsUTF8)
		case s.version == kdl2 && isForbidden(r):
			return s.errorAt(off, fmt.Sprintf("the invisible character %U is not allowed", r),
				fmt.Sprintf("remove it, or write `\\u{%x}` in a quoted string", r))
		}
	}
	return nil
}

// position counts on from the previous answer, which keeps a whole parse linear. Only
// errors look back. Lines end where an editor ends them: at LF, CRLF or CR.
func (s *scanner) position(off int) Position {
	pos := s.last
	if off < pos.Offset {
		pos = s.first
	}
	for ; pos.Offset < off; pos.Offset++ {
		switch c := s.src[pos.Offset]; {
		case c == '\n', c == '\r' && !strings.HasPrefix(s.src[pos.Offset:], "\r\n"):
			pos.Line++
			pos.Column = 1
		case c != '\r' && utf8.RuneStart(c):
			pos.Column++
		}
	}
	s.last = pos
	return pos
}

func (s *scanner) rest() string        { return s.src[s.off:] }
func (s *scanner) atEnd() bool         { return s.off == len(s.src) }
func (s *scanner) at(text string) bool { return strings.HasPrefix(s.rest(), text) }

// peek returns the next character and its size, which is 0 at the end.
func (s *scanner) peek() (rune, int) { return utf8.DecodeRuneInString(s.rest()) }

// skip moves past text, if that is next.
func (s *scanner) skip(text string) bool {
	if !s.at(text) {
		return false
	}
	s.off += len(text)
	return true
}

// take moves past a run of characters and returns it.
func (s *scanner) take(wanted func(rune) bool) string {
	start := s.off
	for r, size := s.peek(); size > 0 && wanted(r); r, size = s.peek() {
		s.off += size
	}
	return s.src[start:s.off]
}

func (v version) isSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return r == ' ' || r == '\t'
	}
	return unicode.Is(unicode.Zs, r) || r == byteOrderMark && v == kdl1
}

func (v version) isNewline(r rune) bool {
	switch r {
	case '\n', '\r', '\f', '\u0085', '\u2028', '\u2029':
		return true
	}
	return r == '\v' && v == kdl2
}

func (v version) isBlank(r rune) bool { return v.isSpace(r) || v.isNewline(r) }

// isWordChar reports whether r may stand in a bare identifier.
func (v version) isWordChar(r rune) bool {
	switch r {
	case '\\', '/', '(', ')', '{', '}', '[', ']', ';', '=', '"':
		return false
	case '#':
		return v == kdl1
	case '<', '>', ',':
		return v == kdl2
	}
	return r > ' ' && (r < utf8.RuneSelf || !v.isBlank(r))
}

// isForbidden reports whether KDL 2 allows r only as an escape: most control characters,
// the marks that reorder text on screen, and a byte-order mark.
func isForbidden(r rune) bool {
	return r <= 0x08 || 0x0E <= r && r <= 0x1F || r == 0x7F ||
		r == 0x200E || r == 0x200F || 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069 ||
		r == byteOrderMark
}
