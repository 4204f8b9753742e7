package schema

import (
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// matchTimeout bounds one match of a pattern that needs backtracking.
const matchTimeout = 250 * time.Millisecond

type pattern func(text string) (bool, error)

// compilePattern prefers Go's engine, which runs in linear time. JSON Schema's
// patterns are JavaScript's, and only the other engine has their lookarounds.
func compilePattern(expression string) (pattern, error) {
	if linear, err := regexp.Compile(expression); err == nil {
		return func(text string) (bool, error) { return linear.MatchString(text), nil }, nil
	}
	backtracking, err := regexp2.Compile(expression, regexp2.ECMAScript)
	if err != nil {
		return nil, fmt.Errorf("the pattern %.100q is not a regular expression", expression)
	}
	backtracking.MatchTimeout = matchTimeout
	return backtracking.MatchString, nil
}

func (p pattern) matches(text string, found *problems) bool {
	if found.exhausted {
		return false
	}
	matched, err := p(text)
	found.exhausted = err != nil
	return matched
}

func (v *Validator) checkText(value []byte, at *place, found *problems) {
	s := v.schema
	if s.MinLength == nil && s.MaxLength == nil && v.pattern == nil {
		return
	}
	text := rawjson.Text(value)
	checkCount(utf8.RuneCountInString(text), s.MinLength, s.MaxLength, "characters", at, found)
	if v.pattern != nil && !v.pattern.matches(text, found) {
		found.add(at, "must match the pattern %s", s.GetPattern())
	}
}
