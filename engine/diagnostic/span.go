package diagnostic

import "bytes"

// Span is a range of bytes in a source.
type Span struct{ Start, End int }

// Overwrite hides the spans for a File, in which every offset must stay as it is.
func Overwrite(source []byte, spans []Span) []byte {
	shown := bytes.Clone(source)
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			if shown[i] != '\n' && shown[i] != '\r' {
				shown[i] = '*'
			}
		}
	}
	return shown
}

// Replace puts text in place of each span. They are sorted, and may overlap.
func Replace(source []byte, spans []Span, text string) (replaced []byte) {
	from := 0
	for _, s := range spans {
		if s.End > from {
			replaced, from = append(append(replaced, source[from:max(from, s.Start)]...), text...), s.End
		}
	}
	return append(replaced, source[from:]...)
}
