package kdl

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// maxNumberLength bounds a number, as written and in decimal, because changing base takes
// more than linear time.
const maxNumberLength = 1024

const typographicQuotes = "“”„‘’"

// literal is a string, number or keyword, before it is known to be a name or a value.
type literal struct {
	Value
	bare bool // an identifier, or a keyword without its `#`
}

// literal reads the next literal. role says what was expected, should there be none.
func (s *scanner) literal(role string) (lit literal, err error) {
	lit.Pos = s.position(s.off)
	if hashes, raw, ok := s.skipStringPrefix(); ok {
		lit.Text, err = s.quoted(lit.Pos.Offset, hashes, raw)
	} else if s.at("#") {
		lit.Kind, lit.Text, err = s.hashKeyword()
	} else if word := s.take(s.version.isWordChar); word == "" {
		err = s.unexpected(role)
	} else if s.version.startsNumber(word) {
		lit.Kind = Number
		lit.Text, err = s.number(word)
	} else {
		lit.Kind, lit.Text, lit.bare = s.version.kindOf(word), word, true
		err = s.checkBareWord(word)
	}
	lit.End = s.off
	return lit, err
}

// kindOf returns the kind of a keyword, and String for any other word.
func (v version) kindOf(word string) Kind {
	switch word {
	case "true", "false":
		return Bool
	case "null":
		return Null
	case "inf", "-inf", "nan":
		if v == kdl2 {
			return Number
		}
	}
	return String
}

func (s *scanner) hashKeyword() (Kind, string, error) {
	start := s.off
	s.off++
	word := s.take(s.version.isWordChar)
	if kind := s.version.kindOf(word); kind != String && s.version == kdl2 {
		return kind, word, nil
	}
	meant := strings.ToLower(word)
	if s.version.kindOf(meant) == String {
		return 0, "", s.errorAt(start, "`#` does not start a comment", "use `//` for a comment, or double quotes for text")
	}
	if s.version == kdl2 {
		meant = "#" + meant
	}
	return 0, "", s.errorAt(start, fmt.Sprintf("`#%s` is not a keyword of KDL %d", word, s.version), "write "+code(meant))
}

// checkBareWord refuses a word, just read, that is lawful but surely a slip.
func (s *scanner) checkBareWord(word string) error {
	start := s.off - len(word)
	if strings.TrimLeft(word, typographicQuotes) != word {
		return s.errorAt(start, "typographic quotes do not make a string", "use plain double quotes: `\"`")
	}
	if strings.HasSuffix(word, ":") && s.at("//") {
		return s.errorAt(start, "a URL needs quotes, or its `//` starts a comment", quoteFix(s.textFrom(start)))
	}
	return nil
}

// startsNumber reports whether word has to be a number. KDL 2 includes `.5`, to refuse it.
func (v version) startsNumber(word string) bool {
	_, word = cutSign(word)
	if v == kdl2 {
		word = strings.TrimPrefix(word, ".")
	}
	return word != "" && '0' <= word[0] && word[0] <= '9'
}

var (
	decimalNumber = regexp.MustCompile(`^(\d[\d_]*)(\.\d[\d_]*)?(?:[eE]([+-]?\d[\d_]*))?$`)
	radixNumber   = regexp.MustCompile(`^0(?:x[[:xdigit:]][[:xdigit:]_]*|o[0-7][0-7_]*|b[01][01_]*)$`)
)

// number turns a word, just read, into a JSON number of exactly the same value.
func (s *scanner) number(word string) (string, error) {
	start := s.off - len(word)
	if len(word) <= maxNumberLength {
		text, ok := jsonNumber(word)
		if !ok {
			return "", s.errorAt(start, code(word)+" is not a number", quoteFix(s.textFrom(start)))
		}
		if len(text) <= maxNumberLength {
			return text, nil
		}
	}
	return "", s.errorAt(start, fmt.Sprintf("this number is longer than the limit of %d characters", maxNumberLength),
		"put it in double quotes")
}

func jsonNumber(word string) (text string, ok bool) {
	sign, unsigned := cutSign(word)
	if parts := decimalNumber.FindStringSubmatch(unsigned); parts != nil {
		text = sign + plainDigits(parts[1]) + strings.ReplaceAll(parts[2], "_", "")
		if parts[3] != "" {
			exponentSign, exponent := cutSign(parts[3])
			text += "e" + exponentSign + plainDigits(exponent)
		}
		return text, true
	}
	if !radixNumber.MatchString(unsigned) {
		return "", false
	}
	n, ok := new(big.Int).SetString(strings.ReplaceAll(word, "_", ""), 0)
	return n.String(), ok
}

// cutSign splits off a leading sign, and drops it if it is a plus.
func cutSign(word string) (sign, rest string) {
	if rest, ok := strings.CutPrefix(word, "-"); ok {
		return "-", rest
	}
	return "", strings.TrimPrefix(word, "+")
}

// plainDigits drops underscores and leading zeros.
func plainDigits(digits string) string {
	if digits = strings.TrimLeft(digits, "0_"); digits == "" {
		return "0"
	}
	return strings.ReplaceAll(digits, "_", "")
}
