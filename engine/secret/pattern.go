package secret

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// pattern finds a secret however an upstream escaped its punctuation when it
// echoed it: in a URL, in JSON or in HTML. No encoder escapes ASCII letters and
// digits, which are called plain here.
type pattern struct {
	secret    string
	spellings map[rune][][]byte
}

func newPattern(secret string) pattern {
	p := pattern{secret: secret, spellings: map[rune][][]byte{}}
	for _, r := range secret {
		if !isPlain(r) && p.spellings[r] == nil {
			p.spellings[r] = spellings(r)
		}
	}
	return p
}

// spellings lists the ways to write r.
func spellings(r rune) [][]byte {
	var percent, unicode strings.Builder
	for _, b := range []byte(string(r)) {
		fmt.Fprintf(&percent, "%%%02x", b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(&unicode, `\u%04x`, unit)
	}
	quoted := strconv.Quote(string(r))
	forms := []string{
		strings.ReplaceAll(percent.String(), "%", "%25"), percent.String(),
		`\` + unicode.String(), unicode.String(),
		`\\\` + string(r), `\` + string(r), quoted[1 : len(quoted)-1],
		fmt.Sprintf("&#%d;", r), fmt.Sprintf("&#x%x;", r), html.EscapeString(string(r)),
		string(r),
	}
	switch r {
	case ' ':
		forms = append(forms, "+")
	case '"':
		forms = append(forms, "&quot;")
	case '\'':
		forms = append(forms, "&apos;", "&#039;")
	}
	spelled := make([][]byte, len(forms))
	for i, form := range forms {
		spelled[i] = []byte(form)
	}
	return spelled
}

// match returns how many leading bytes of data spell the secret, or 0.
func (p *pattern) match(data []byte) int {
	if len(data) < len(p.secret) || data[0] != p.secret[0] && isPlain(rune(p.secret[0])) {
		return 0
	}
	if data[0] == p.secret[0] && string(data[:len(p.secret)]) == p.secret {
		return len(p.secret)
	}
	// One spelling may start another, as with a run of backslashes, so every reading is followed.
	ends, next := append(make([]int, 0, 8), 0), make([]int, 0, 8)
	for _, r := range p.secret {
		for _, at := range ends {
			next = p.appendEnds(next, data, at, r)
		}
		if len(next) == 0 {
			return 0
		}
		slices.Sort(next)
		ends, next = slices.Compact(next), ends[:0]
	}
	return ends[len(ends)-1]
}

// appendEnds adds the end of each spelling of r that stands at an offset.
func (p *pattern) appendEnds(ends []int, data []byte, at int, r rune) []int {
	switch {
	case at == len(data):
	case isPlain(rune(data[at])):
		if rune(data[at]) == r {
			ends = append(ends, at+1)
		}
	default:
		for _, spelling := range p.spellings[r] {
			if end := at + len(spelling); end <= len(data) && bytes.EqualFold(data[at:end], spelling) {
				ends = append(ends, end)
			}
		}
	}
	return ends
}

// longestPlainRun returns the longest part of the secret that reads the same in
// every spelling. Data without it needs no closer look.
func longestPlainRun(secret string) string {
	longest, start := "", 0
	for i := 0; i <= len(secret); i++ {
		if i < len(secret) && isPlain(rune(secret[i])) {
			continue
		}
		if i-start > len(longest) {
			longest = secret[start:i]
		}
		start = i + 1
	}
	return longest
}

func isPlain(r rune) bool {
	return r < utf8.RuneSelf && ('a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9')
}
