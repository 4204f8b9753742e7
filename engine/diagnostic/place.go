package diagnostic

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// margin is how many bytes of a long line are shown on each side of a place.
const margin = 100

// File is a source as it may be shown: any credential in Text has been overwritten.
type File struct {
	Name string
	Text []byte
}

// Place is a position in a file. Without a Line it stands for the whole file.
type Place struct {
	File *File
	// Offset is in bytes from 0. Line and Column count from 1.
	Offset, Line, Column int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File.Name
	}
	return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line, p.Column)
}

// Excerpt returns the source line and a caret under the place, each after a line break.
func (p Place) Excerpt() string {
	if p.Line == 0 {
		return ""
	}
	text := p.File.Text
	at := min(p.Offset, len(text))
	before, after := text[max(at-margin, 0):at], text[at:min(at+margin, len(text))]
	before = bytes.TrimPrefix(before[bytes.LastIndexAny(before, "\r\n")+1:], []byte("\uFEFF"))
	if end := bytes.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	lead := printable(string(before))
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, lead)
	return fmt.Sprintf("\n%5d | %s%s\n      | %s^", p.Line, lead, printable(string(after)), indent)
}

// printable keeps a file's text from steering the terminal that shows it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
