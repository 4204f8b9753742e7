package pdftext

import (
	"bytes"
	"encoding/hex"
	"html"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// namesUnlikeHTML are the common glyph names that are not also the names of HTML's
// entities for the same characters, as eacute, alpha and dagger are.
const namesUnlikeHTML = `exclam ! quotedbl " numbersign # percent % ampersand & quotesingle ' parenleft ( parenright )
asterisk * hyphen - slash / zero 0 one 1 two 2 three 3 four 4 five 5 six 6 seven 7 eight 8 nine 9 semicolon ; less <
equal = greater > question ? at @ bracketleft [ backslash \ bracketright ] asciicircum ^ underscore _ braceleft { bar |
braceright } asciitilde ~ quoteleft ‘ quoteright ’ quotedblleft “ quotedblright ” quotesinglbase ‚ quotedblbase „
guillemotleft « guillemotright » guilsinglleft ‹ guilsinglright › endash – emdash — ellipsis … daggerdbl ‡ section §
paragraph ¶ periodcentered · exclamdown ¡ questiondown ¿ sterling £ Euro € currency ¤ florin ƒ copyright © registered ®
trademark ™ degree ° plusminus ± multiply × fraction ⁄ perthousand ‰ onehalf ½ onequarter ¼ threequarters ¾ logicalnot ¬
ordfeminine ª ordmasculine º onesuperior ¹ twosuperior ² threesuperior ³ brokenbar ¦ germandbls ß dotlessi ı
ae æ AE Æ oe œ OE Œ lslash ł Lslash Ł Eth Ð Thorn Þ dcroat đ Dcroat Đ ff ff fi fi fl fl ffi ffi ffl ffl
circumflex ˆ dieresis ¨ macron ¯ dotaccent ˙ hungarumlaut ˝ ogonek ˛ lessequal ≤ greaterequal ≥ notequal ≠ approxequal ≈
equivalence ≡ similar ∼ infinity ∞ element ∈ summation ∑ product ∏ integral ∫ radical √ partialdiff ∂ asteriskmath ∗
arrowleft ← arrowright → arrowup ↑ arrowdown ↓ arrowdblright ⇒ angbracketleft ⟨ angbracketright ⟩ union ∪ intersection ∩`

var glyphNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{"space": " "}
	for fields := strings.Fields(namesUnlikeHTML); len(fields) > 0; fields = fields[2:] {
		names[fields[0]] = fields[1]
	}
	return names
})

var htmlAccents = strings.NewReplacer("dieresis", "uml", "circumflex", "circ", "cedilla", "cedil", "commaaccent", "cedil",
	"macron", "macr", "ogonek", "ogon", "dotaccent", "dot", "hungarumlaut", "dblac")

// glyphText reads a name such as A, eacute, uni20AC, f_f_i or one.oldstyle, or returns "".
func glyphText(name string) string {
	name, _, _ = strings.Cut(name, ".")
	var text strings.Builder
	for part := range strings.SplitSeq(name, "_") {
		text.WriteString(partText(part))
	}
	return text.String()
}

func partText(name string) string {
	if len(name) <= 1 {
		return name
	}
	if text, ok := glyphNames()[name]; ok {
		return text
	}
	if units, err := hex.DecodeString(strings.TrimPrefix(name, "uni")); err == nil && strings.HasPrefix(name, "uni") {
		return fromUTF16(units)
	}
	if r, err := strconv.ParseUint(name[1:], 16, 21); err == nil && name[0] == 'u' && len(name) > 4 {
		return string(rune(r))
	}
	if text := html.UnescapeString("&" + name[:1] + htmlAccents.Replace(name[1:]) + ";"); !strings.HasSuffix(text, ";") {
		return text
	}
	return ""
}

// standardText is Adobe's standard encoding.
func standardText(code byte) rune {
	const upper = " ¡¢£⁄¥ƒ§¤'“«‹›ﬁﬂ –†‡· ¶•‚„”»…‰ ¿ `´ˆ˜¯˘˙¨ ˚¸ ˝˛ˇ—                Æ ª    ŁØŒº     æ   ı  łøœß    "
	switch {
	case code == '\'':
		return '’'
	case code == '`':
		return '‘'
	case code >= 0xA0:
		return []rune(upper)[code-0xA0]
	}
	return rune(code)
}

// symbolText is the encoding of the Symbol font, as far as its arrows and relations.
func symbolText(code byte) rune {
	const (
		lower = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
		upper = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"
	)
	for first, row := range map[int]string{0x20: lower, 0xA0: upper} {
		if i, row := int(code)-first, []rune(row); 0 <= i && i < len(row) {
			return row[i]
		}
	}
	return unicode.ReplacementChar
}

var utf16 = utf.UTF16(utf.BigEndian, utf.IgnoreBOM)

func fromUTF16(units []byte) string {
	if len(units) == 1 {
		return string(rune(units[0]))
	}
	text, _ := utf16.NewDecoder().Bytes(units) // Decoders replace what they cannot read.
	return string(text)
}

// textString reads a string that is text in itself, and not codes for a font.
func textString(raw []byte) string {
	if units, ok := bytes.CutPrefix(raw, []byte("\xFE\xFF")); ok {
		return clean(fromUTF16(units))
	}
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(raw) // Every byte has a character.
	return clean(string(text))
}

// predefinedCharset returns the character set behind one of Adobe's named maps, or nil.
func predefinedCharset(name string) encoding.Encoding {
	for _, known := range [][2]string{
		{"UCS2", "utf-16be"}, {"UTF16", "utf-16be"}, {"UTF8", "utf-8"}, {"RKSJ", "shift_jis"},
		{"GB", "gb18030"}, {"B5", "big5"}, {"KSC", "euc-kr"}, {"EUC", "euc-jp"},
	} {
		if strings.Contains(name, known[0]) {
			charset, _ := htmlindex.Get(known[1]) // Each of these labels is known.
			return charset
		}
	}
	return nil
}

// clean spells out ligatures and the like, so that words read as they would be typed.
func clean(text string) string {
	var cleaned strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			cleaned.WriteByte(' ')
		case unicode.IsControl(r):
		case 0xFB00 <= r && r <= 0xFEFC || unicode.Is(unicode.Radical, r):
			cleaned.WriteString(norm.NFKC.String(string(r)))
		default:
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}
