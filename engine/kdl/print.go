package kdl

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const indentStep = "    "

// Print writes nodes as a KDL 2 document that parses to the same data. Arguments come
// before properties. Comments and the original spelling are not kept.
func Print(nodes []*Node) []byte {
	var p printer
	p.nodes(nodes, "")
	return p.Bytes()
}

type printer struct{ bytes.Buffer }

func (p *printer) nodes(nodes []*Node, indent string) {
	inner := indent + indentStep
	for _, node := range nodes {
		p.WriteString(indent)
		p.annotation(node.Type)
		p.text(node.Name)
		for _, arg := range node.Args {
			p.WriteByte(' ')
			p.value(arg, inner)
		}
		for _, prop := range node.Props {
			p.WriteByte(' ')
			p.text(prop.Name)
			p.WriteByte('=')
			p.value(prop.Value, inner)
		}
		if len(node.Children) > 0 {
			p.WriteString(" {\n")
			p.nodes(node.Children, inner)
			p.WriteString(indent + "}")
		} else if node.HasBlock {
			p.WriteString(" {}")
		}
		p.WriteByte('\n')
	}
}

func (p *printer) annotation(name *string) {
	if name != nil {
		p.WriteByte('(')
		p.text(*name)
		p.WriteByte(')')
	}
}

func (p *printer) value(v Value, indent string) {
	p.annotation(v.Type)
	switch {
	case v.Kind == String && strings.Contains(strings.TrimSpace(v.Text), "\n"):
		p.multiline(v.Text, indent)
	case v.Kind == String:
		p.text(v.Text)
	case kdl2.kindOf(v.Text) != String:
		p.WriteString("#" + v.Text)
	default:
		p.WriteString(v.Text)
	}
}

// text writes a string on one line, in the lightest form that holds it.
func (p *printer) text(text string) {
	switch {
	case isPlainWord(text):
		p.WriteString(text)
	case readsBetterRaw(text):
		p.WriteString(`#"` + text + `"#`)
	default:
		p.WriteByte('"')
		for _, r := range text {
			p.char(r)
		}
		p.WriteByte('"')
	}
}

func (p *printer) multiline(text, indent string) {
	p.WriteString("\"\"\"\n")
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			p.WriteString(indent)
		}
		for i, r := range line {
			switch {
			case r == ' ' && i == len(line)-1:
				p.WriteString(`\s`) // a line of literal spaces would be read as empty
			case r == '"' && !strings.HasPrefix(line[i:], `"""`):
				p.WriteByte('"')
			default:
				p.char(r)
			}
		}
		p.WriteByte('\n')
	}
	p.WriteString(indent + `"""`)
}

// char writes r inside quotes, with an escape if it is special or cannot be seen.
func (p *printer) char(r rune) {
	if i := strings.IndexRune(escapedChars, r); i >= 0 {
		p.WriteByte('\\')
		p.WriteByte(escapeLetters[i])
	} else if isHidden(r) {
		fmt.Fprintf(p, `\u{%x}`, r)
	} else {
		p.WriteRune(r)
	}
}

func isHidden(r rune) bool { return !unicode.IsPrint(r) }

// isPlainWord is narrower than KDL's bare identifiers: `a.b` and `x*` are clearer in quotes.
func isPlainWord(text string) bool {
	for i, r := range text {
		if plain := unicode.IsLetter(r) || r == '_' || i > 0 && (unicode.IsDigit(r) || r == '-'); !plain {
			return false
		}
	}
	return text != "" && kdl2.kindOf(text) == String
}

// readsBetterRaw reports whether `#"text"#` saves escapes and holds text unchanged.
func readsBetterRaw(text string) bool {
	return strings.ContainsAny(text, `"\`) && !strings.HasPrefix(text, `"`) &&
		!strings.Contains(text, `"#`) && !strings.ContainsFunc(text, isHidden) && utf8.ValidString(text)
}
