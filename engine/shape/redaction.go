package shape

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

var redacted = []byte(`"[REDACTED]"`)

// withheld stands in for a reply whose fields cannot be found.
const withheld = "[REDACTED: the upstream's answer looks like JSON but does not parse, so its fields could not be checked]"

// redaction hides the values that its patterns match.
type redaction struct {
	// fromRoot and fromAnywhere hold each pattern's first step.
	fromRoot, fromAnywhere []*pattern
	lastKeys               [][]byte
}

// pattern is one step, and those that follow it. Keys compare without case.
type pattern struct {
	key   []byte
	index int
	any   bool
	// ascii is set when the key is as long in every case.
	ascii bool
	next  *pattern
}

// CheckRedaction reports what is wrong with a pattern such as staff[*].salary.
func CheckRedaction(text string) error {
	_, _, err := parsePattern(text)
	return err
}

func parsePattern(text string) (first *pattern, anywhere bool, err error) {
	p := pathText{rest: text}
	anywhere = p.take("*.")
	for link := &first; ; link = &(*link).next {
		key, quoted, err := p.key()
		if err != nil {
			return nil, false, err
		}
		if !quoted && (key != "*" && strings.Contains(key, "*") || key == "$" && first == nil) {
			return nil, false, errors.New("a path starts with a key, and `*` stands only for a whole key")
		}
		*link = &pattern{key: []byte(key), index: newStep(key).index, any: key == "*" && !quoted, ascii: utf8.RuneCountInString(key) == len(key)}
		if p.ended() {
			return first, anywhere, nil
		}
		if !p.take(".") && !strings.HasPrefix(p.rest, "[") {
			return nil, false, p.expected("`.` or `[`")
		}
	}
}

func compileRedaction(patterns []string) (*redaction, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	r := new(redaction)
	for _, text := range patterns {
		switch first, anywhere, err := parsePattern(text); {
		case err != nil:
			return nil, fmt.Errorf("redact %q: %w", text, err)
		case anywhere:
			r.fromAnywhere = append(r.fromAnywhere, first)
		default:
			r.fromRoot = append(r.fromRoot, first)
		}
	}
	for _, p := range slices.Concat(r.fromRoot, r.fromAnywhere) {
		r.lastKeys = append(r.lastKeys, p.lastKey())
	}
	return r, nil
}

func (r *redaction) apply(e *editor) {
	r.within(e, r.start())
}

// start returns the patterns that have begun at the root, with room for those below.
func (r *redaction) start() []*pattern {
	if r == nil {
		return nil
	}
	return append(make([]*pattern, 0, 32), r.fromRoot...)
}

// within reads the next value. begun holds the next step of each pattern whose
// earlier steps lead here.
func (r *redaction) within(e *editor, begun []*pattern) {
	if r == nil || !e.atContainer() || len(begun)+len(r.fromAnywhere) == 0 {
		e.value()
		return
	}
	for at := range e.entries() {
		if below, hidden := r.step(begun, &at); hidden {
			value := e.value()
			e.splice(e.at-len(value), e.at, redacted)
		} else if e.atContainer() {
			r.within(e, below)
		} else {
			e.value()
		}
	}
}

// step follows the patterns into one entry. below goes after begun, in the same array.
func (r *redaction) step(begun []*pattern, at *entry) (below []*pattern, hidden bool) {
	if r == nil {
		return nil, false
	}
	below, key := begun[len(begun):], at.key()
	follow := func(next *pattern) {
		if hidden = hidden || next == nil; !slices.Contains(below, next) {
			below = append(below, next)
		}
	}
	for _, p := range begun {
		if p.matches(at, key) {
			follow(p.next)
		} else if at.name == nil && p.index < 0 {
			follow(p) // user.pin also finds the pin of each user in a list. To miss it would leak it.
		}
	}
	for _, p := range r.fromAnywhere {
		if p.matches(at, key) {
			follow(p.next)
		}
	}
	return below, hidden
}

func (p *pattern) matches(at *entry, key []byte) bool {
	if at.name == nil {
		return p.any || p.index == at.index
	}
	return p.any || (len(key) == len(p.key) || !p.ascii) && bytes.EqualFold(key, p.key)
}

// text redacts what may or may not be JSON, and reports whether it changed.
func (r *redaction) text(body []byte) ([]byte, bool) {
	if r == nil {
		return body, false
	}
	if value, isJSON := rawjson.Mend(body); isJSON {
		if edited, changed := edit(value, r.apply); changed {
			return edited, true
		}
	} else if looksLikeJSON(body) || r.mentioned(body) {
		return []byte(withheld), true
	}
	return body, false
}

// mentioned reports whether text has a hidden key as JSON writes one. So it finds JSON
// in an event stream, a callback or a log line, and in UTF-16 that was not labelled so.
func (r *redaction) mentioned(body []byte) bool {
	if bytes.IndexByte(body, 0) >= 0 {
		body = bytes.ReplaceAll(body, []byte{0}, nil)
	}
	var quoted []byte
	for piece := range bytes.SplitSeq(body, []byte{'"'}) {
		if bytes.HasPrefix(bytes.TrimLeft(piece, " \t\r\n"), []byte{':'}) &&
			slices.ContainsFunc(r.lastKeys, func(key []byte) bool { return key == nil || bytes.EqualFold(key, quoted) }) {
			return true
		}
		quoted = piece
	}
	return false
}

// lastKey returns the last key that the pattern names, or nil if it names none.
func (p *pattern) lastKey() (key []byte) {
	for ; p != nil; p = p.next {
		if !p.any && p.index < 0 {
			key = p.key
		}
	}
	return key
}

// looksLikeJSON holds for JSON that was cut short, for JSON Lines, and for JSON
// after a guard against script inclusion.
func looksLikeJSON(body []byte) bool {
	body = bytes.TrimLeft(body, " \t\r\n)]}',")
	return len(body) > 0 && isOpener(body[0]) && bytes.ContainsRune(body, '{') && bytes.ContainsRune(body, '"')
}
