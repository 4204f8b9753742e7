package kdl

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// The characters that have a short escape, and below them the letter for each.
const (
	escapedChars  = "\"\\\b\f\n\r\t"
	escapeLetters = `"\bfnrt`
)

// skipStringPrefix reports whether a quoted string is next, and moves to its opening quote.
// A raw string is `#"..."#` in KDL 2, and `r"..."` or `r#"..."#` in KDL 1.
func (s *scanner) skipStringPrefix() (hashes string, raw, ok bool) {
	start := s.off
	if s.version == kdl2 || s.skip("r") {
		hashes = s.take(func(r rune) bool { return r == '#' })
	}
	if !s.at(`"`) {
		s.off = start
		return "", false, false
	}
	return hashes, s.off > start, true
}

// quoted reads a string from its opening quote. open is where its prefix began.
func (s *scanner) quoted(open int, hashes string, raw bool) (string, error) {
	if s.version == kdl2 && s.skip(`"""`) {
		return s.multiline(open, `"""`+hashes, raw)
	}
	s.off++
	closer := `"` + hashes
	var text strings.Builder
	for {
		run := s.takeText(closer, raw)
		if text.Len() == 0 && s.skip(closer) {
			return run, nil // most strings are one run, and need no copy
		}
		text.WriteString(run)
		switch start := s.off; {
		case s.skip(closer):
			return text.String(), nil
		case s.at(`\`):
			decoded, err := s.escape()
			if err != nil {
				return "", err
			}
			text.WriteString(decoded)
		case s.atEnd():
			return "", s.unclosedString(open, closer)
		case s.version == kdl2:
			return "", s.errorAt(open, "this string is not closed on its line",
				"add "+code(closer)+", or use `\"\"\"` for several lines")
		case s.skip("\r\n"):
			text.WriteByte('\n')
		case s.skipNewline():
			text.WriteString(s.src[start:s.off])
		}
	}
}

// takeText moves up to the closer, an escape, a newline or the end, and returns what it passed.
func (s *scanner) takeText(closer string, raw bool) string {
	return s.take(func(r rune) bool {
		switch r {
		case '"':
			return !s.at(closer)
		case '\\':
			return raw
		}
		return !s.version.isNewline(r)
	})
}

// escape reads a backslash and what follows. Escaped whitespace gives "".
func (s *scanner) escape() (string, error) {
	start := s.off
	s.off++
	letter, size := s.peek()
	if i := strings.IndexRune(escapeLetters, letter); i >= 0 {
		s.off++
		return escapedChars[i : i+1], nil
	}
	switch {
	case s.version == kdl1 && s.skip("/"):
		return "/", nil
	case s.version == kdl2 && s.skip("s"):
		return " ", nil
	case s.version == kdl2 && s.take(kdl2.isBlank) != "":
		return "", nil
	case s.skip("u{"):
		digits := s.take(s.version.isWordChar)
		n, err := strconv.ParseUint(digits, 16, 24)
		if err != nil || len(digits) > 6 || !utf8.ValidRune(rune(n)) || !s.skip("}") {
			return "", s.errorAt(start, "this escape names no Unicode character", "use one to six hex digits, as in `\\u{e9}`")
		}
		return string(rune(n)), nil
	}
	fix := "write `\\\\` for a backslash"
	if letter == 'u' {
		fix = "put the digits in braces, as in `\\u{e9}`, or " + fix
	}
	return "", s.errorAt(start, code(s.src[start:s.off+size])+" is not an escape", fix)
}

// stringLine is one decoded line of a multi-line string.
type stringLine struct {
	offset int
	text   string
	indent int // how many bytes of text are leading whitespace that no escape produced
}

func (l stringLine) blank() bool { return l.indent == len(l.text) }

// multiline reads a KDL 2 multi-line string from after its opening quotes.
func (s *scanner) multiline(open int, closer string, raw bool) (string, error) {
	s.take(s.version.isSpace) // KDL forbids these, but nobody can see them, and they can mean nothing.
	if !s.skipNewline() {
		return "", s.errorAt(open, "`\"\"\"` must end its line", "start the text on the next line")
	}
	var lines []stringLine
	for {
		line, err := s.stringLine(closer, raw)
		switch {
		case err != nil:
			return "", err
		case s.skipNewline():
			lines = append(lines, line)
		case s.atEnd():
			return "", s.unclosedString(open, closer)
		case !line.blank():
			return "", s.errorAt(s.off, "the closing `\"\"\"` must start its line", "move it to the next line")
		default:
			s.off += len(closer)
			return s.dedent(lines, line.text)
		}
	}
}

func (s *scanner) stringLine(closer string, raw bool) (stringLine, error) {
	line := stringLine{offset: s.off}
	var text strings.Builder
	for {
		run := s.takeText(closer, raw)
		if text.Len() == line.indent {
			line.indent += len(run) - len(strings.TrimLeftFunc(run, kdl2.isSpace))
		}
		text.WriteString(run)
		if !s.at(`\`) {
			line.text = text.String()
			return line, nil
		}
		decoded, err := s.escape()
		if err != nil {
			return line, err
		}
		text.WriteString(decoded)
	}
}

// dedent joins lines, less the indentation of the closing quotes.
func (s *scanner) dedent(lines []stringLine, indent string) (string, error) {
	kept := make([]string, len(lines))
	for i, line := range lines {
		if line.blank() {
			continue
		}
		if !strings.HasPrefix(line.text[:line.indent], indent) {
			return "", s.errorAt(line.offset, "this line lacks the indentation of the closing `\"\"\"`",
				"start it with the same spaces or tabs")
		}
		kept[i] = line.text[len(indent):]
	}
	return strings.Join(kept, "\n"), nil
}

func (s *scanner) unclosedString(open int, closer string) error {
	return s.errorAt(open, "this string is never closed", "add "+code(closer))
}
