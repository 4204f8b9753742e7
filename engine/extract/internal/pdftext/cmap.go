package pdftext

import (
	"cmp"
	"slices"
	"sort"
	"unicode/utf8"
)

// table maps ranges of codes to values. Ranges are never expanded, as one may span billions.
type table[T any] []span[T]

type span[T any] struct {
	low, high uint32
	value     T
}

func (t table[T]) sorted() table[T] {
	slices.SortStableFunc(t, func(a, b span[T]) int { return cmp.Compare(a.low, b.low) })
	return t
}

func (t table[T]) find(code uint32) (span[T], bool) {
	if after := sort.Search(len(t), func(i int) bool { return t[i].low > code }); after > 0 && code <= t[after-1].high {
		return t[after-1], true
	}
	return span[T]{}, false
}

// unicodeOf counts up from the text of a range's first code.
func unicodeOf(t table[string], code uint32) (string, bool) {
	s, ok := t.find(code)
	if !ok || code == s.low {
		return s.value, ok
	}
	last, size := utf8.DecodeLastRuneInString(s.value)
	return s.value[:len(s.value)-size] + string(last+rune(code-s.low)), true
}

// cmap is a character map: from codes to text, or from codes to glyph numbers.
type cmap struct {
	// lengths holds the length of a code, by its first byte.
	lengths  [256]byte
	unicode  table[string]
	glyphIDs table[uint32]
}

func (m *cmap) codeLength(codes []byte) int { return int(cmp.Or(m.lengths[codes[0]], 2)) }

func readCMap(data []byte) *cmap {
	m := new(cmap)
	for operator, args := range operations(data) {
		if len(m.unicode)+len(m.glyphIDs) > maxOperands {
			break
		}
		switch string(operator) {
		case "endcodespacerange":
			for ; len(args) >= 2 && len(args[0].text) > 0 && len(args[1].text) > 0; args = args[2:] {
				for first := int(args[0].text[0]); first <= int(args[1].text[0]); first++ {
					m.lengths[first] = byte(min(len(args[0].text), 4))
				}
			}
		case "endbfchar":
			for ; len(args) >= 2; args = args[2:] {
				m.addText(args[0].code(), args[0].code(), args[1])
			}
		case "endbfrange":
			m.addTextRanges(args)
		case "endcidchar":
			for ; len(args) >= 2; args = args[2:] {
				m.glyphIDs = append(m.glyphIDs, span[uint32]{args[0].code(), args[0].code(), uint32(args[1].number)})
			}
		case "endcidrange":
			for ; len(args) >= 3; args = args[3:] {
				m.glyphIDs = append(m.glyphIDs, span[uint32]{args[0].code(), args[1].code(), uint32(args[2].number)})
			}
		}
	}
	m.unicode, m.glyphIDs = m.unicode.sorted(), m.glyphIDs.sorted()
	return m
}

// addTextRanges reads a list of `low high first` and `low high [each ...]`.
func (m *cmap) addTextRanges(args operands) {
	for len(args) >= 3 {
		code, high, target := args[0].code(), args[1].code(), args[2]
		if args = args[3:]; target.kind != arrayStart {
			m.addText(code, high, target)
			continue
		}
		for ; len(args) > 0 && args[0].kind != arrayEnd; args, code = args[1:], code+1 {
			m.addText(code, code, args[0])
		}
		args = args[min(1, len(args)):]
	}
}

func (m *cmap) addText(low, high uint32, target operand) {
	const longest = 512 // The format's own limit.
	text := target.text[:min(len(target.text), longest)]
	if target.kind == nameOperand {
		m.unicode = append(m.unicode, span[string]{low, high, glyphText(string(text))})
	} else {
		m.unicode = append(m.unicode, span[string]{low, high, fromUTF16(text)})
	}
}

func (o operand) code() uint32 { return codeValue(o.text) }

func codeValue(code []byte) (value uint32) {
	for _, b := range code {
		value = value<<8 | uint32(b)
	}
	return value
}
