package pdftext

import (
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// In ems. Kerning stays under the first, and a superscript under the second.
const (
	wordGap = 0.13
	lineGap = 0.6
)

// maxLineGlyphs is far more than fit on any page.
const maxLineGlyphs = 1 << 16

type point struct{ x, y float64 }

// mark is one glyph on the page.
type mark struct {
	text       string
	start, end point
	// forward is one em along the baseline.
	forward point
	height  float64
}

// piece is a glyph's text, and how far to the right it stands.
type piece struct {
	text string
	x    float64
}

// layout turns marks into lines, in the order in which they were drawn. A PDF
// seldom holds its spaces and never its line breaks: both are gaps.
type layout struct {
	text strings.Builder
	line []piece
	last mark

	// A span can name the text that its glyphs stand for.
	depth, replacingAt int
	replacement        string
}

func (l *layout) beginSpan(actualText *string) {
	if l.depth++; actualText != nil && l.replacingAt == 0 {
		l.replacingAt, l.replacement = l.depth, *actualText
	}
}

func (l *layout) endSpan() {
	if l.depth == l.replacingAt {
		l.replacingAt = 0
	}
	l.depth = max(l.depth-1, 0)
}

func (l *layout) add(m mark) {
	last := l.last
	l.last = m
	if l.replacingAt > 0 {
		if m.text, l.replacement = l.replacement, ""; m.text == "" {
			return
		}
	}
	if len(l.line) > 0 {
		em := math.Hypot(last.forward.x, last.forward.y)
		dx, dy := m.start.x-last.end.x, m.start.y-last.end.y
		along := (dx*last.forward.x + dy*last.forward.y) / (em * em)
		across := math.Abs(dy*last.forward.x-dx*last.forward.y) / em
		accent := combining[last.text]
		switch {
		case across > lineGap*max(m.height, last.height) || len(l.line) >= maxLineGlyphs:
			l.endLine()
		case accent != "" && -1 < along && along < -wordGap:
			// TeX draws an accent, steps back, and draws the letter under it.
			l.line = l.line[:len(l.line)-1]
			m.text = norm.NFC.String(strings.ReplaceAll(m.text, "ı", "i") + accent)
		case along > wordGap || along < -1:
			l.push(" ", last.end.x)
		}
	}
	l.push(m.text, (m.start.x+m.end.x)/2)
}

var combining = map[string]string{
	"`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
	"˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
}

func (l *layout) push(text string, x float64) {
	if text != "" {
		l.line = append(l.line, piece{text, x})
	}
}

func (l *layout) endLine() {
	toReadingOrder(l.line)
	var line strings.Builder
	for _, p := range l.line {
		line.WriteString(p.text)
	}
	if words := strings.Fields(line.String()); len(words) > 0 {
		l.text.WriteString(strings.Join(words, " ") + "\n")
	}
	l.line = l.line[:0]
}

func (l *layout) finish() string {
	l.endLine()
	return l.text.String()
}
