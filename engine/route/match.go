package route

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// expression returns a regular expression with a group for each parameter.
func (t *Template) expression(literal func(escaped string) string) string {
	var expression strings.Builder
	for _, part := range t.parts {
		switch {
		case part.Parameter == "":
			expression.WriteString(regexp.QuoteMeta(literal(part.Literal)))
		case part.Spans:
			expression.WriteString("(.+)")
		default:
			expression.WriteString("([^/]+)")
		}
	}
	return expression.String()
}

// Match reverses Expand: it returns values that fill the template to the same
// route as the escaped path, if there are any.
func (t *Template) Match(path string) (map[string]string, bool) {
	groups := regexp.MustCompile("^" + t.expression(strings.Clone) + "$").FindStringSubmatch(path)
	if groups == nil {
		return nil, false
	}
	parameters := slices.DeleteFunc(slices.Clone(t.parts), func(part Part) bool { return part.Parameter == "" })
	values := map[string]string{}
	for i, part := range parameters {
		value, err := url.PathUnescape(groups[i+1])
		earlier, repeated := values[part.Parameter]
		if err != nil || part.refuse(value) != "" || repeated && earlier != value {
			return nil, false
		}
		values[part.Parameter] = value
	}
	return values, true
}

// Set is a group of routes. A nil one is empty.
type Set struct{ routes *regexp.Regexp }

// NewSet reads path templates.
func NewSet(paths []string) (*Set, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	expressions := make([]string, len(paths))
	for i, path := range paths {
		t, err := Parse(strings.TrimSuffix(path, "/"))
		if err != nil {
			return nil, err
		}
		// A regular expression reads each bad byte as U+FFFD, as this conversion does.
		expressions[i] = t.expression(func(literal string) string { return string([]rune(decodeLeniently(literal))) })
	}
	compiled, err := regexp.Compile("(?is)^(?:" + strings.Join(expressions, "|") + ")/*$")
	return &Set{compiled}, err
}

// Holds reports whether some upstream could take an escaped path for one of the
// routes. There are upstreams that ignore case, that decode before they route,
// and that drop what follows a `;`.
func (s *Set) Holds(path string) bool {
	if s == nil {
		return false
	}
	if !strings.ContainsAny(path, "%;") {
		return s.routes.MatchString(path)
	}
	slashesKept := decodeLeniently(strings.NewReplacer("%2F", "%252F", "%2f", "%252F").Replace(path))
	return slices.ContainsFunc([]string{slashesKept, decodeLeniently(path)}, func(decoded string) bool {
		return s.routes.MatchString(decoded) || s.routes.MatchString(matrixParameter.ReplaceAllString(decoded, ""))
	})
}

var matrixParameter = regexp.MustCompile(`;[^/]*`)
