package pdftext

import (
	"fmt"
	"math"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// matrix is an affine transform, in the order in which PDF writes one.
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.then(m) }

func (all operands) matrix() (m matrix) {
	for i := range m {
		m[i] = all.at(len(m) - i).number
	}
	return m
}

// state is what the operators q and Q save and restore.
type state struct {
	transform                                    matrix
	font                                         *font
	size, charSpace, wordSpace, stretch, leading float64
}

// painter follows a content stream just far enough to know where each glyph goes.
type painter struct {
	*document
	layout    *layout
	resources types.Dict
	// drawing holds the forms that led here.
	drawing []types.IndirectRef

	state
	saved        []state
	cursor, line matrix
}

func (p *painter) run(content []byte) {
	for operator, args := range operations(content) {
		if !p.ok() {
			return
		}
		last := args.at(1)
		switch string(operator) {
		case "q":
			if len(p.saved) < maxOperands {
				p.saved = append(p.saved, p.state)
			}
		case "Q":
			if n := len(p.saved) - 1; n >= 0 {
				p.state, p.saved = p.saved[n], p.saved[:n]
			}
		case "cm":
			p.transform = args.matrix().then(p.transform)
		case "Do":
			p.drawForm(p.resource("XObject", last))
		case "BMC", "BDC":
			p.layout.beginSpan(actualText(args))
		case "EMC":
			p.layout.endSpan()
		case "Tf":
			p.font, p.size = p.loadFont(p.resource("Font", args.at(2))), last.number
		case "Tc":
			p.charSpace = last.number
		case "Tw":
			p.wordSpace = last.number
		case "Tz":
			p.stretch = last.number / 100
		case "TL":
			p.leading = last.number
		case "BT":
			p.startLine(identity)
		case "Tm":
			p.startLine(args.matrix())
		case "TD":
			p.leading = -last.number
			fallthrough
		case "Td":
			p.startLine(p.line.moved(args.at(2).number, last.number))
		case `"`:
			p.wordSpace, p.charSpace = args.at(3).number, args.at(2).number
			fallthrough
		case "T*", "'":
			p.startLine(p.line.moved(0, -p.leading))
			p.show(last.text)
		case "Tj", "TJ":
			for _, arg := range args {
				p.advance(-arg.number / 1000 * p.size * p.direction())
				p.show(arg.text)
			}
		}
	}
}

func (p *painter) resource(kind string, name operand) types.Object {
	decoded, _ := types.DecodeName(string(name.text)) // A malformed name finds nothing.
	return p.dict(p.resources[kind])[decoded]
}

func (p *painter) startLine(at matrix) { p.cursor, p.line = at, at }

// direction is -1 for a font that runs down the page.
func (p *painter) direction() float64 {
	if p.font != nil && p.font.vertical {
		return -1
	}
	return 1
}

func (p *painter) advance(distance float64) {
	if p.direction() < 0 {
		p.cursor = p.cursor.moved(0, -distance)
	} else {
		p.cursor = p.cursor.moved(distance*p.stretch, 0)
	}
}

func (p *painter) position() point {
	m := p.cursor.then(p.transform)
	return point{m[4], m[5]}
}

func (p *painter) show(codes []byte) {
	if len(codes) == 0 {
		return
	}
	if p.font == nil {
		p.font = p.loadFont(nil)
	}
	m := p.cursor.then(p.transform)
	forward := point{m[0] * p.size * p.stretch, m[1] * p.size * p.stretch}
	if p.font.vertical {
		forward = point{-m[2] * p.size, -m[3] * p.size}
	}
	height := math.Abs(p.size) * math.Hypot(m[2], m[3])
	// Spacing spreads the letters of a word. But Ghostscript draws the last letter
	// of one word and the first of the next together, with wide spacing between them.
	spreads := len(codes) > 4 || p.charSpace < 0.2*p.size
	for len(codes) > 0 && p.err == nil {
		g := p.font.next(codes)
		width, spacing := g.width*p.size, p.charSpace
		if g.length == 1 && codes[0] == ' ' {
			spacing += p.wordSpace
		}
		// It also kerns a word with a space that it has squeezed to nothing.
		if g.text == " " && spacing < 0 && width+spacing < wordGap*p.size {
			g.text = ""
		}
		if spreads {
			width, spacing = width+spacing, 0
		}
		start := p.position()
		p.advance(width)
		p.layout.add(mark{g.text, start, p.position(), forward, height})
		p.advance(spacing)
		codes = codes[g.length:]
		if p.text += max(len(g.text), 1); p.text > maxTextBytes {
			p.fail(fmt.Errorf("the PDF's pages hold more than %d MiB of text", maxTextBytes>>20))
		}
	}
}

func (p *painter) drawForm(object types.Object) {
	ref, _ := object.(types.IndirectRef)
	form := p.dict(object)
	if p.name(form["Subtype"]) != "Form" || slices.Contains(p.drawing, ref) || len(p.drawing) == maxDepth {
		return
	}
	content, known := p.forms[ref]
	if !known {
		content = p.stream(object)
		p.forms[ref] = content
	}
	const costOfEntering = 256
	p.spend(len(content) + costOfEntering)

	inner := painter{document: p.document, layout: p.layout, resources: p.resources, drawing: append(p.drawing, ref), state: p.state}
	if own := p.dict(form["Resources"]); own != nil {
		inner.resources = own
	}
	if numbers := p.array(form["Matrix"]); len(numbers) == len(identity) {
		var m matrix
		for i, number := range numbers {
			m[i] = p.number(number)
		}
		inner.transform = m.then(p.transform)
	}
	inner.run(content)
}

// actualText returns the text that a span says it stands for, if it says so.
func actualText(args operands) *string {
	for i, arg := range args {
		if i > 0 && arg.kind == stringOperand && string(args[i-1].text) == "ActualText" {
			return new(textString(arg.text))
		}
	}
	return nil
}
