// Package route fills path templates so that no value can leave the route.
package route

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Part is a piece of a template: literal text, or a parameter.
type Part struct {
	Literal   string
	Parameter string
	// Spans is set for {name...}, which may fill several segments.
	Spans bool
}

// Split takes apart text with {name} and {name...} placeholders in it.
func Split(text string) ([]Part, error) {
	var parts []Part
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		if strings.Contains(literal, "}") {
			return nil, errors.New("a `}` has no `{` before it")
		}
		if literal != "" {
			parts = append(parts, Part{Literal: literal})
		}
		if !opened {
			break
		}
		name, rest, closed := strings.Cut(rest, "}")
		name, spans := strings.CutSuffix(name, "...")
		switch {
		case !closed || strings.ContainsAny(name, "{/"):
			return nil, errors.New("a `{` is not closed")
		case name == "" || strings.ContainsFunc(name, unicode.IsSpace):
			return nil, fmt.Errorf("`{%s}` is not a parameter name", name)
		}
		parts = append(parts, Part{Parameter: name, Spans: spans})
		text = rest
	}
	return parts, nil
}

// Template is a parsed path such as /repos/{owner}/files/{path...}.
type Template struct {
	parts []Part
	// crowded is set when a parameter shares its segment with something else.
	crowded bool
}

// Parse reads a path template.
func Parse(path string) (*Template, error) {
	parts, err := Split(path)
	if err != nil {
		return nil, err
	}
	t := &Template{parts: parts}
	for i, part := range parts {
		if part.Parameter != "" {
			startsSegment := i > 0 && strings.HasSuffix(parts[i-1].Literal, "/")
			endsSegment := i == len(parts)-1 || strings.HasPrefix(parts[i+1].Literal, "/")
			t.crowded = t.crowded || !startsSegment || !endsSegment
			continue
		}
		if strings.ContainsAny(part.Literal, "?#") || strings.ContainsFunc(part.Literal, unicode.IsControl) {
			return nil, errors.New("a path cannot hold `?`, `#` or a control character")
		}
		if _, err := url.PathUnescape(part.Literal); err != nil {
			return nil, errors.New("a `%` does not start an escape such as `%25`")
		}
		parts[i].Literal = Escape(part.Literal, "+/%!$&'()*,;=:@[]")
	}
	if sample, err := t.Expand(func(string) string { return "x" }); err != nil || Climbs(sample) {
		return nil, errors.New("a path cannot hold a `.` or `..` segment")
	}
	return t, nil
}

// Parameters returns the template's parameter names, each once, in order.
func (t *Template) Parameters() []string {
	var names []string
	for _, part := range t.parts {
		if part.Parameter != "" && !slices.Contains(names, part.Parameter) {
			names = append(names, part.Parameter)
		}
	}
	return names
}

// Expand returns the escaped path for the given values.
func (t *Template) Expand(value func(name string) string) (string, error) {
	return t.Fill(func(p Part) (string, error) { return p.Escape(value(p.Parameter)) })
}

// Fill returns the path with the text that escaped gives for each parameter,
// which must come from Part.Escape.
func (t *Template) Fill(escaped func(Part) (string, error)) (string, error) {
	filled := make([]byte, 0, 128)
	for _, part := range t.parts {
		text := part.Literal
		if part.Parameter != "" {
			var err error
			if text, err = escaped(part); err != nil {
				return "", err
			}
		}
		filled = append(filled, text...)
	}
	path := string(filled)
	if t.crowded && Climbs(path) {
		return "", errors.New("the path arguments together form a `.` or `..` segment")
	}
	return path, nil
}

// Escape returns a parameter's value as it stands in a path.
func (p Part) Escape(value string) (string, error) {
	if problem := p.refuse(value); problem != "" {
		return "", fmt.Errorf("argument %q %s", p.Parameter, problem)
	}
	if p.Spans {
		return Escape(value, "+/"), nil
	}
	return Escape(value, "+"), nil
}

// refuse says what is wrong with a value that escaping would not make safe.
func (p Part) refuse(value string) string {
	switch {
	case value == "":
		return "must not be empty"
	case strings.ContainsFunc(value, unicode.IsControl):
		return "must not hold a control character"
	case Climbs(value):
		return "must not hold a `.` or `..` path segment"
	case p.Spans && slices.Contains(strings.Split(value, "/"), ""):
		return "must not start or end with `/`, or hold `//`"
	}
	return ""
}
