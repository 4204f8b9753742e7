package pdftext

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	metrics "github.com/pdfcpu/pdfcpu/pkg/font"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// glyph is what one character code shows.
type glyph struct {
	text string
	// width is in ems, and length is the code's, in bytes.
	width  float64
	length int
}

type font struct {
	vertical bool
	// codeLength says how many of a string's bytes its first code takes.
	codeLength func(codes []byte) int
	// guess gives a code's text where toUnicode is silent.
	guess     func(code []byte) string
	width     func(code uint32) float64
	toUnicode table[string]
	known     map[string]glyph
}

// next returns the glyph that codes start with.
func (f *font) next(codes []byte) glyph {
	code := codes[:min(f.codeLength(codes), len(codes))]
	g, ok := f.known[string(code)]
	if !ok {
		text, mapped := unicodeOf(f.toUnicode, codeValue(code))
		if !mapped {
			text = f.guess(code)
		}
		g = glyph{clean(text), f.width(codeValue(code)), len(code)}
		f.known[string(code)] = g
	}
	return g
}

func (d *document) loadFont(object types.Object) *font {
	ref, shared := object.(types.IndirectRef)
	if f := d.fonts[ref]; f != nil {
		return f
	}
	dict := d.dict(object)
	f := &font{known: map[string]glyph{}, toUnicode: readCMap(d.stream(dict["ToUnicode"])).unicode}
	if d.name(dict["Subtype"]) == "Type0" {
		d.loadComposite(f, dict)
	} else {
		d.loadSimple(f, dict)
	}
	if shared {
		d.fonts[ref] = f
	}
	return f
}

// loadSimple is for fonts whose codes are single bytes.
func (d *document) loadSimple(f *font, dict types.Dict) {
	descriptor, face := d.dict(dict["FontDescriptor"]), d.name(dict["BaseFont"])
	custom := d.dict(dict["Encoding"])
	names := map[int]string{}
	base := standardText
	switch cmp.Or(d.name(dict["Encoding"]), d.name(custom["BaseEncoding"])) {
	case "WinAnsiEncoding":
		base = charmap.Windows1252.DecodeByte
	case "MacRomanEncoding":
		base = charmap.Macintosh.DecodeByte
	default:
		if strings.HasSuffix(face, "Symbol") {
			base = symbolText
		}
		if f.toUnicode == nil {
			names = builtInNames(d.stream(descriptor["FontFile"]))
		}
	}
	code := 0
	for _, difference := range d.array(custom["Differences"]) {
		if name := d.name(difference); name != "" {
			names[code] = name
			code++
		} else {
			code = int(d.number(difference))
		}
	}
	f.codeLength = func([]byte) int { return 1 }
	f.guess = func(code []byte) string { return cmp.Or(glyphText(names[int(code[0])]), string(base(code[0]))) }

	first, widths, unit := int(d.number(dict["FirstChar"])), d.array(dict["Widths"]), 0.001
	if matrix := d.array(dict["FontMatrix"]); len(matrix) > 0 {
		unit = d.number(matrix[0])
	}
	f.width = func(code uint32) float64 {
		switch i := int(code) - first; {
		case widths == nil:
			if !metrics.IsCoreFont(face) {
				face = "Helvetica"
			}
			width, _ := metrics.CharWidth(d.ctx, face, rune(code)) // For these fonts it fails only with ctx.
			return float64(width) * unit
		case i < 0 || i >= len(widths):
			return d.number(descriptor["MissingWidth"]) * unit
		default:
			return d.number(widths[i]) * unit
		}
	}
}

var builtInName = regexp.MustCompile(`dup\s+(\d+)\s*/(\S+)\s+put`)

// builtInNames reads the encoding at the head of a Type 1 program, where TeX's fonts keep it.
func builtInNames(program []byte) map[int]string {
	const head = 16 << 10
	names := map[int]string{}
	for _, match := range builtInName.FindAllSubmatch(program[:min(len(program), head)], 256) {
		code, _ := strconv.Atoi(string(match[1])) // A number too large is no code.
		names[code] = string(match[2])
	}
	return names
}

// loadComposite is for fonts whose codes may be longer.
func (d *document) loadComposite(f *font, dict types.Dict) {
	name, embedded := d.name(dict["Encoding"]), readCMap(d.stream(dict["Encoding"]))
	f.vertical = strings.HasSuffix(name, "-V")
	f.codeLength = embedded.codeLength
	f.guess = func([]byte) string { return "\uFFFD" }

	var descendant types.Dict
	if all := d.array(dict["DescendantFonts"]); len(all) > 0 {
		descendant = d.dict(all[0])
	}
	widths, usual := d.compositeWidths(d.array(descendant["W"])), cmp.Or(d.number(descendant["DW"]), 1000)
	f.width = func(code uint32) float64 {
		if span, ok := embedded.glyphIDs.find(code); ok {
			code += span.value - span.low
		}
		if span, ok := widths.find(code); ok && !f.vertical {
			return span.value / 1000
		}
		return usual / 1000
	}
	if charset := predefinedCharset(name); charset != nil {
		f.useCharset(charset)
	}
}

// useCharset is for a font whose codes are those of an ordinary character set.
// Its widths go by glyph numbers, which only Adobe's tables give, so they are guessed.
func (f *font) useCharset(charset encoding.Encoding) {
	f.guess = func(code []byte) string {
		text, _ := charset.NewDecoder().Bytes(code) // Decoders replace what they cannot read.
		return string(text)
	}
	f.codeLength = func(codes []byte) int {
		for length := 1; length <= min(4, len(codes)); length++ {
			if _, read, _ := charset.NewDecoder().Transform(make([]byte, 16), codes[:length], false); read > 0 {
				return read
			}
		}
		return 1
	}
	f.width = func(code uint32) float64 {
		if code < 0x100 {
			return 0.6
		}
		return 1
	}
}

// compositeWidths reads a list of `first [w w ...]` and `first last w`.
func (d *document) compositeWidths(list types.Array) (widths table[float64]) {
	for len(list) >= 2 && len(widths) < maxOperands {
		first := uint32(d.number(list[0]))
		if each := d.array(list[1]); each != nil || len(list) == 2 {
			for i, width := range each {
				widths = append(widths, span[float64]{first + uint32(i), first + uint32(i), d.number(width)})
			}
			list = list[2:]
		} else {
			widths = append(widths, span[float64]{first, uint32(d.number(list[1])), d.number(list[2])})
			list = list[3:]
		}
	}
	return widths.sorted()
}
