package pdftext

import (
	"bytes"
	"encoding/hex"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// maxOperands leaves room for the longest table in a character map.
const maxOperands = 1 << 18

// An operand is a number, a name or a string. Arrays and dictionaries are read
// flat, since the operators that matter for text take at most one.
type operand struct {
	kind   operandKind
	number float64
	text   []byte
}

type operandKind byte

const (
	numberOperand operandKind = iota
	nameOperand
	stringOperand
	arrayStart
	arrayEnd
)

type operands []operand

// at counts back from the operator: at(1) is the last operand. A missing one is zero.
func (all operands) at(back int) operand {
	if back > len(all) {
		return operand{}
	}
	return all[len(all)-back]
}

const (
	spaces     = "\x00\t\n\f\r "
	delimiters = spaces + "()<>[]{}/%"
)

var endOfImage = regexp.MustCompile(`[\s>]EI(\s[\s!-~]{8}|\s[\s!-~]*$|$)`)

// operations yields each operator of a content stream or a character map, with its operands.
func operations(data []byte) iter.Seq2[[]byte, operands] {
	return func(yield func([]byte, operands) bool) {
		var stack operands
		for len(data) > 0 {
			var next operand
			switch first := data[0]; first {
			case 0, '\t', '\n', '\f', '\r', ' ', '>', ')', '{', '}':
				data = data[1:]
				continue
			case '%':
				_, data = cutBefore(data, "\r\n")
				continue
			case '[':
				next.kind, data = arrayStart, data[1:]
			case ']':
				next.kind, data = arrayEnd, data[1:]
			case '/':
				next.kind = nameOperand
				next.text, data = cutBefore(data[1:], delimiters)
			case '(':
				next.kind = stringOperand
				next.text, data = literalString(data[1:])
			case '<':
				if bytes.HasPrefix(data, []byte("<<")) {
					data = data[2:]
					continue
				}
				next.text, data = cutBefore(data[1:], ">")
				next.kind, next.text = stringOperand, hexString(next.text)
			default:
				var word []byte
				if word, data = cutBefore(data, delimiters); strings.IndexByte("+-.0123456789", first) >= 0 {
					next.number, _ = strconv.ParseFloat(string(word), 64) // Viewers take a malformed number as zero.
					break
				}
				if !yield(word, stack) {
					return
				}
				if stack = stack[:0]; string(word) == "ID" {
					data = afterImage(data)
				}
				continue
			}
			if len(stack) < maxOperands {
				stack = append(stack, next)
			}
		}
	}
}

// afterImage skips an inline image, whose end is known only by the text that follows it.
func afterImage(data []byte) []byte {
	if at := endOfImage.FindIndex(data); at != nil {
		return data[at[0]+len(" EI"):]
	}
	return nil
}

func cutBefore(data []byte, stops string) (before, rest []byte) {
	for i, b := range data {
		if strings.IndexByte(stops, b) >= 0 {
			return data[:i], data[i:]
		}
	}
	return data, nil
}

func hexString(digits []byte) []byte {
	if bytes.ContainsAny(digits, spaces) {
		digits = bytes.Join(bytes.Fields(digits), nil)
	}
	if len(digits)%2 == 1 {
		digits = append(bytes.Clone(digits), '0')
	}
	text, _ := hex.AppendDecode(nil, digits) // What precedes a fault is kept.
	return text
}

// literalString reads up to the parenthesis that closes a string.
func literalString(data []byte) (text, rest []byte) {
	if plain, rest := cutBefore(data, `()\`); len(rest) > 0 && rest[0] == ')' {
		return plain, rest[1:]
	}
	for at, depth := 0, 1; at < len(data); at++ {
		b := data[at]
		switch {
		case b == '(':
			depth++
		case b == ')':
			if depth--; depth == 0 {
				return text, data[at+1:]
			}
		case b == '\\' && at+1 < len(data):
			var length int
			text, length = appendEscape(text, data[at+1:])
			at += length
			continue
		}
		text = append(text, b)
	}
	return text, nil
}

func appendEscape(text, escape []byte) (_ []byte, length int) {
	var octal byte
	for ; length < min(3, len(escape)) && '0' <= escape[length] && escape[length] <= '7'; length++ {
		octal = octal<<3 | (escape[length] - '0')
	}
	switch letter := strings.IndexByte("nrtbf", escape[0]); {
	case length > 0:
		return append(text, octal), length
	case letter >= 0:
		return append(text, "\n\r\t\b\f"[letter]), 1
	case bytes.HasPrefix(escape, []byte("\r\n")):
		return text, 2
	case escape[0] == '\r' || escape[0] == '\n':
		return text, 1
	}
	return append(text, escape[0]), 1
}
