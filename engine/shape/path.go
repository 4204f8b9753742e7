package shape

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// step is one key or index of a path.
type step struct {
	key string
	// index is what key means in an array, or -1 if it is not a number.
	index int
}

func newStep(key string) step {
	index, err := strconv.ParseUint(key, 10, 31)
	if err != nil {
		return step{key, -1}
	}
	return step{key, int(index)}
}

// maxPathSteps bounds the steps of a path, and so how deep its readers recurse.
const maxPathSteps = 128

// pathText is the part of a redaction or a selection that has yet to be parsed.
type pathText struct {
	rest  string
	steps int
}

// take moves past the token, if it comes next.
func (p *pathText) take(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(p.rest, " "), token)
	if found {
		p.rest = rest
	}
	return found
}

func (p *pathText) ended() bool { return strings.TrimSpace(p.rest) == "" }

// key reads a bare key, or `[3]`, `[*]` or a `["quoted key"]`.
func (p *pathText) key() (key string, quoted bool, err error) {
	if p.steps++; p.steps > maxPathSteps {
		return "", false, fmt.Errorf("it has more than %d steps", maxPathSteps)
	}
	bracketed := p.take("[")
	for _, quote := range []string{`"`, `'`} {
		if bracketed && p.take(quote) {
			if key, p.rest, quoted = strings.Cut(p.rest, quote+"]"); !quoted {
				return "", false, errors.New("a quoted key is not closed")
			}
			return key, true, nil
		}
	}
	end := strings.IndexAny(p.rest+".", ".[]{},")
	key, p.rest = strings.TrimSpace(p.rest[:end]), p.rest[end:]
	switch {
	case key == "":
		return "", false, p.expected("a key")
	case bracketed && key != "*" && newStep(key).index < 0:
		return "", false, fmt.Errorf("`[%.40s]` is neither an index nor a key in quotes", key)
	case bracketed && !p.take("]"):
		return "", false, p.expected("`]`")
	}
	return key, false, nil
}

func (p *pathText) expected(what string) error {
	if p.ended() {
		return fmt.Errorf("it ends where %s should be", what)
	}
	return fmt.Errorf("`%.20s` stands where %s should be", p.rest, what)
}
