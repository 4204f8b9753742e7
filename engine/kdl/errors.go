package kdl

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxExcerpt is how many characters of the source a message repeats.
const maxExcerpt = 80

// Error is a syntax error.
type Error struct {
	Pos     Position
	Message string
	Fix     string // a likely fix, or ""
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%d:%d: %s", e.Pos.Line, e.Pos.Column, e.Message)
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	return text
}

func (s *scanner) errorAt(off int, message, fix string) error {
	return &Error{Pos: s.position(off), Message: message, Fix: fix}
}

// unexpected blames the next character, and guesses a fix from the text around it.
func (s *scanner) unexpected(expected string) error {
	r, size := s.peek()
	found, fix := code(string(r)), ""
	start := len(strings.TrimRightFunc(s.src[:s.off], s.version.isWordChar))
	switch text := s.textFrom(start); {
	case size == 0:
		found = "the end of the file"
	case s.version.isNewline(r):
		found = "the end of the line"
	case !unicode.IsPrint(r):
		found = fmt.Sprintf("%U", r)
	case r == '{' && expected == "a node name":
		fix = "put `{` on the same line as its node"
	case r == ',':
		fix = "separate values with spaces alone"
	case strings.HasPrefix(text, `r"`), strings.HasPrefix(text, "r#"):
		fix = "in KDL 2 a raw string is `#\"...\"#`"
	case strings.HasPrefix(text, "'"):
		fix = "use double quotes, not single ones"
	case strings.HasSuffix(s.src[:s.off], `"`):
		fix = "add a space, or write `\\\"` for a quote inside a string"
	case strings.ContainsRune("/#[]()", r) && !strings.Contains(text, `"`):
		fix = quoteFix(text)
	}
	return s.errorAt(s.off, fmt.Sprintf("expected %s, found %s", expected, found), fix)
}

// textFrom returns what a writer would take for one word, whatever KDL makes of it.
func (s *scanner) textFrom(start int) string {
	text := s.src[start:]
	if end := strings.IndexFunc(text, func(r rune) bool { return r == ';' || s.version.isBlank(r) }); end >= 0 {
		return text[:end]
	}
	return text
}

func quoteFix(text string) string { return "put it in double quotes: " + code(`"`+text+`"`) }

// code marks an excerpt of the source in a message.
func code(text string) string {
	if utf8.RuneCountInString(text) > maxExcerpt {
		return fmt.Sprintf("`%.*s...`", maxExcerpt, text)
	}
	return "`" + text + "`"
}
